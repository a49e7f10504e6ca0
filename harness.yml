# This folder is a fieldnote project. Every key is optional; docs/settings.md lists them all.
model:
  profile: auto
defaults:
  depth: standard

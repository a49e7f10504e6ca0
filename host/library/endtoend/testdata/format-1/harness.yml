# A fieldnote project. Every key is optional, and "fieldnote config list" shows them all.
# This file is meant to be committed, so keep secrets out of it.

model:
  profile: auto   # or starter, starter-vision, standard, large

defaults:
  depth: standard   # or quick, thorough, ultra

# instructions:
#   purpose: What the research is for.
#   answers: How answers should read.

# abilities:
#   corpus:
#     corpusPath: notes   # a folder to search; "reports" lets new briefs draw on old ones

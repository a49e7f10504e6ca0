# This file makes the folder a fieldnote project. harness.md and .harness/ beside it govern its briefs.
instructions:
  purpose: Background research for a consultancy.

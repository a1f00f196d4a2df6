"""The lexicon workbench and its proposals: what they read from a project, and what they show."""

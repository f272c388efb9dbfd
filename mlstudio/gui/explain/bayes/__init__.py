"""The Explain pages of naive Bayes."""

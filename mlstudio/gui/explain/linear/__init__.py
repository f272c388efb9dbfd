"""The Explain pages of the linear models and the support vector machines."""

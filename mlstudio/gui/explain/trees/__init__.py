"""The Explain pages of decision trees and ensembles."""

"""The Explain page of the genetic search."""

"""What every layer shares: messages, errors, parameters, steps and tasks."""

"""Taking pictures away: PNG, SVG, the clipboard, the GIF of a run and the report."""

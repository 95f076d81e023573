"""What every fit gives: draws, diagnostics, summaries, predictions and files."""

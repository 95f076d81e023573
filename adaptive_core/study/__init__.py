"""The current patients and the history that they may borrow from."""

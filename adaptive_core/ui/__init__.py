"""Streamlit state and widgets that pages share."""

"""Prices, error costs and limits as users give them, read into a `Goal`."""

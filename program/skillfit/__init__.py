"""Fit AFM and AFM+S to DataShop exports, and count the latent skills in a response matrix."""

"""Replacing stale bulk with stubs, with no model call: what can go, what stands in for it, and when that pays."""

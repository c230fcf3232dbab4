"""The engine as a child of terminal Pi. `pi_scripts/extension.ts` is the other end."""

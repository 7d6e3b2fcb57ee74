"""A project as static pages, which are safe to publish."""

"""What has changed in the declarations of two snapshots, in any language."""

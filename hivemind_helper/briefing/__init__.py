"""What an agent is told, and when. Runs at every step, so it imports only json, os, sys, time and fcntl."""

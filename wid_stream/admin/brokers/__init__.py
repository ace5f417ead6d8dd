"""Configuration for Mosquitto and NATS."""

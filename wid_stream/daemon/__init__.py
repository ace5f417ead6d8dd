"""The running service: MQTT in, journal, engine, MQTT out."""

package dev.nightjar.api;

/** One name and value of a message's user properties, which keep their order and may repeat. */
public record UserProperty(String name, String value) {}

package dev.nightjar.admin;

/**
 * One step of one message.
 *
 * @param fingerprint numbers the messages of a trace: it is the same for all steps of one message, and different for any other
 * @param clientId the publisher for the steps that concern no subscriber
 * @param payloadStart the first bytes of the payload
 */
public record TraceEvent(
        long atMillis,
        int fingerprint,
        String topic,
        int qos,
        byte[] payloadStart,
        int payloadBytes,
        String clientId,
        Fate fate,
        String detail) {}

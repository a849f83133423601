package dev.nightjar.internal.publish;

/**
 * How one session's publishes are treated.
 *
 * @param receiveMaximum the QoS 2 messages that may await their PUBREL, besides those of earlier connections
 * @param canBeRefused whether the client takes note of an acknowledgement that refuses
 * @param alwaysReportsUnmatched whether the client is told that nobody subscribes even when its message is stored or retained
 * @param pausesForSubscribers whether the client is paused while all of its subscribers are behind
 */
public record PublishPolicy(
        int receiveMaximum, boolean canBeRefused, boolean alwaysReportsUnmatched, boolean pausesForSubscribers) {}

package dev.nightjar.mqtt.codec;

/** When a subscription is sent the retained messages that it matches. */
public enum RetainHandling {
    ALWAYS(0),
    IF_NEW(1),
    NEVER(2);

    private final int number;

    RetainHandling(int number) {
        this.number = number;
    }

    public static RetainHandling of(int number) {
        return number == 0 ? ALWAYS : number == 1 ? IF_NEW : NEVER;
    }

    public int number() {
        return number;
    }
}

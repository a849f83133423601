package dev.nightjar;

import dev.nightjar.internal.bridge.Dialer;
import dev.nightjar.internal.network.RemoteAddress;
import dev.nightjar.mqtt.io.Link;
import dev.nightjar.mqtt.io.LinkListener;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Asks for a bridge's TLS context at every attempt, so that renewed or restored files are used without a change to the bridge. */
final class OwnTlsDialer implements Dialer {
    private final String target;
    private final Supplier<Dialer> current;
    private final Executor workers;
    private final Executor loop;

    /** The supplier may block, and may throw. */
    OwnTlsDialer(String address, Supplier<Dialer> current, Executor workers, Executor loop) {
        target = new RemoteAddress(address.contains("://") ? address : "mqtts://" + address, null).toString();
        this.current = current;
        this.workers = workers;
        this.loop = loop;
    }

    @Override
    public void open(Function<Link, LinkListener> opened, Consumer<String> failed) {
        workers.execute(() -> {
            try {
                Dialer dialer = current.get();
                loop.execute(() -> dialer.open(opened, failed));
            } catch (RuntimeException e) {
                loop.execute(() -> failed.accept("its TLS cannot be set up: " + e.getMessage()));
            }
        });
    }

    @Override
    public String target() {
        return target;
    }
}

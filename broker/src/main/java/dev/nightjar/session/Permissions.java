package dev.nightjar.session;

import dev.nightjar.api.Authorizer;
import dev.nightjar.api.Client;
import dev.nightjar.topic.Topic;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What one client may do. */
final class Permissions {
    private static final Pattern BRIDGE_STATE = Pattern.compile("\\$SYS/broker/connection/[^/]*/state");

    final Client client;
    private final @Nullable Authorizer authorizer;
    private final boolean inProcess;

    Permissions(Client client, Access access) {
        this.client = client;
        authorizer = access.authorizer();
        inProcess = access.inProcess();
    }

    /** Tells whether topics must be looked at for deliveries. */
    boolean hasRules() {
        return authorizer != null;
    }

    boolean mayPublish(Topic topic) {
        return (authorizer == null && !topic.isReserved()) || mayPublish(topic.name());
    }

    /** {@code $SYS} is the broker's own, except where bridges report their state. */
    boolean mayPublish(String topic) {
        boolean system = topic.equals("$SYS") || topic.startsWith("$SYS/");
        return (!system || inProcess || BRIDGE_STATE.matcher(topic).matches())
                && ask(rules -> rules.mayPublish(client, topic));
    }

    boolean maySubscribe(String filter) {
        return ask(rules -> rules.maySubscribe(client, filter));
    }

    boolean mayReceive(String topic) {
        return ask(rules -> rules.mayReceive(client, topic));
    }

    private boolean ask(Predicate<Authorizer> question) {
        Authorizer rules = authorizer;
        return rules == null || Hooks.allows(() -> question.test(rules));
    }
}

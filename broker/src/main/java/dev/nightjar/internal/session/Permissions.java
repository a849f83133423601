package dev.nightjar.internal.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.access.Action;
import dev.nightjar.access.Policy;
import dev.nightjar.access.Rules;
import dev.nightjar.api.Authorizer;
import dev.nightjar.api.Client;
import dev.nightjar.api.Feed;
import dev.nightjar.internal.access.RuleSet;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Will;
import dev.nightjar.mqtt.topic.Levels;
import dev.nightjar.mqtt.topic.Topic;
import java.net.URLEncoder;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What one client may do, by its listener's policy and authorizer. */
final class Permissions {
    private static final Pattern BRIDGE_STATE = Pattern.compile("\\$SYS/broker/connection/[^/]*/state");
    private static final String REPLIES = "$reply/";
    private static final int RECEIVE = Action.RECEIVE.bits();
    private static final int RETAINING =
            Action.publishBit(0, true) | Action.publishBit(1, true) | Action.publishBit(2, true);

    private final Access access;
    private final boolean restricted;
    private Client client;
    private @Nullable RuleSet rules;

    // The rules' answers for the latest topic, and the levels that it rests on. The next topic most likely shares them.
    private @Nullable Topic lastTopic;
    private long lastSerial;
    private long lastLevels;
    private int lastAction;
    private boolean lastAnswer;

    Permissions(Client client, Access access) {
        this.access = access;
        this.client = client;
        restricted = access.authorizer() != null || access.policy() != null;
        update(client);
    }

    Client client() {
        return client;
    }

    /** Asks the policy again. If that fails, nothing is allowed. */
    void update(Client current) {
        client = current;
        lastTopic = null;
        Policy policy = access.policy();
        rules = policy == null
                ? null
                : Hooks.ask("The policy", () -> policy.rulesFor(current))
                        .orElse(Rules.NONE)
                        .unwrap(RuleSet.class);
    }

    /** Tells whether topics must be looked at for deliveries. */
    boolean isRestricted() {
        return restricted;
    }

    /** Returns the topic under which only this client may read. Its names are escaped so that they fill one level. */
    String replyPrefix() {
        return replyPrefix(client);
    }

    static String replyPrefix(Client client) {
        return REPLIES + (client.identity() == null ? "" : escape(client.identity()) + ":") + escape(client.id());
    }

    private static String escape(String name) {
        return URLEncoder.encode(name, UTF_8).replace("+", "%20");
    }

    boolean mayPublish(Will will) {
        MessageView message = MessageView.of(will.record());
        var topic = new Topic();
        topic.set(message);
        boolean allowed = mayPublish(topic, message.qos(), message.retain());
        lastTopic = null;
        return allowed;
    }

    boolean mayPublish(Topic topic, int qos, boolean retain) {
        if (topic.isReserved()
                && (access.inProcess() ? topic.name().equals(Feed.CLIENT_EVENTS) : isBrokersOwn(topic.name()))) {
            return false;
        }
        return !restricted
                || (rulesAllow(Action.publishBit(qos, retain), topic)
                        && (access.authorizer() == null || ask(hook -> hook.mayPublish(client, topic.name()))));
    }

    /** {@code $SYS} is the broker's own, except where bridges report their state. */
    private static boolean isBrokersOwn(String topic) {
        return Levels.isSystem(topic) && !BRIDGE_STATE.matcher(topic).matches();
    }

    boolean maySubscribe(String filter, int qos) {
        boolean reply = filter.startsWith(REPLIES) && !access.inProcess();
        return (reply
                        ? isOwnReply(filter)
                        : rules == null || rules.allows(Action.subscribe(qos).bits(), filter))
                && ask(hook -> hook.maySubscribe(client, filter));
    }

    boolean mayReceive(Topic topic) {
        return rulesAllow(RECEIVE, topic)
                && (access.authorizer() == null || ask(hook -> hook.mayReceive(client, topic.name())));
    }

    String whyNotPublish(Topic topic, int qos, boolean retain) {
        return isBrokersOwn(topic.name()) ? "$SYS is the broker's own" : whyNot(Action.publishBit(qos, retain), topic);
    }

    String whyNotReceive(Topic topic) {
        return !mayReceive(topic) ? whyNot(RECEIVE, topic) : "the bridge's rules do not let it cross";
    }

    private String whyNot(int action, Topic topic) {
        return rules == null || rulesAllow(action, topic)
                ? "the authorizer refused it"
                : rules.explainRefusal(action, topic);
    }

    private boolean rulesAllow(int action, Topic topic) {
        if (rules == null) {
            return true;
        }
        if (action != lastAction || topic != lastTopic || !topic.isUnchangedSince(lastSerial, lastLevels)) {
            boolean reply = topic.isReserved() && topic.name().startsWith(REPLIES);
            lastAnswer = (reply && (action & RETAINING) == 0)
                    ? (action == RECEIVE ? isOwnReply(topic.name()) : !rules.singleOut(action, topic))
                    : rules.allowedBits(action, topic, null) != 0;
            lastLevels = topic.takeConsultedLevels() | (topic.isReserved() ? -1 : 1);
            lastTopic = topic;
            lastAction = action;
        }
        lastSerial = topic.serial();
        return lastAnswer;
    }

    private boolean isOwnReply(String topicOrFilter) {
        return topicOrFilter.startsWith(REPLIES) && (topicOrFilter + "/").startsWith(replyPrefix() + "/");
    }

    /** Returns what decides an offline client's deliveries, as {@link #mayReceive} would by the rules alone. */
    static RuleSet forQueue(Client client, Rules rules) {
        return Rules.builder()
                .allow(Action.RECEIVE, replyPrefix(client) + "/#")
                .deny(Action.RECEIVE, REPLIES + "#")
                .build()
                .then(rules)
                .unwrap(RuleSet.class);
    }

    private boolean ask(Predicate<Authorizer> question) {
        Authorizer hook = access.authorizer();
        return hook == null || Hooks.allows(() -> question.test(hook));
    }
}

package dev.nightjar.internal.permissions;

import static java.util.Objects.requireNonNull;

import dev.nightjar.access.Action;
import dev.nightjar.access.Policy;
import dev.nightjar.access.Rules;
import dev.nightjar.api.Authorizer;
import dev.nightjar.api.Client;
import dev.nightjar.api.Feed;
import dev.nightjar.internal.access.RuleSet;
import dev.nightjar.internal.hooks.Hooks;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Will;
import dev.nightjar.mqtt.topic.Levels;
import dev.nightjar.mqtt.topic.Topic;
import dev.nightjar.util.Text;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What one client may do, by its listener's policy and authorizer. */
public final class Permissions {
    private static final Pattern BRIDGE_STATE = Pattern.compile("\\$SYS/broker/connection/[^/]*/state");
    private static final String REPLIES = "$reply/";
    private static final int RECEIVE = Action.RECEIVE.bits();
    private static final int RETAINING =
            Action.publishBit(0, true) | Action.publishBit(1, true) | Action.publishBit(2, true);

    private final @Nullable Policy policy;
    private final @Nullable Authorizer authorizer;
    private final @Nullable StoredPermissions stored;

    /** Whether this is one of the broker's own sessions, which may use {@code $SYS} and all reply topics. */
    private final boolean trusted;

    private final boolean restricted;
    private Client client;
    private @Nullable RuleSet rules;

    // The last answer of the rules, and the levels of the topic that it depended on. The next topic most likely has the
    // same. Without this, 50 pairs of clients at QoS 0 under four rules run at half the speed.
    private @Nullable Topic lastTopic;
    private long lastSerial;
    private long lastLevels;
    private int lastAction;
    private boolean lastAnswer;

    /** The stored permissions are null unless the listener has the user database. */
    public Permissions(
            Client client,
            @Nullable Policy policy,
            @Nullable Authorizer authorizer,
            @Nullable StoredPermissions stored) {
        this(client, policy, authorizer, stored, false);
    }

    private Permissions(
            Client client,
            @Nullable Policy policy,
            @Nullable Authorizer authorizer,
            @Nullable StoredPermissions stored,
            boolean trusted) {
        this.stored = stored;
        this.client = client;
        this.policy = policy;
        this.authorizer = authorizer;
        this.trusted = trusted;
        restricted = authorizer != null || policy != null || stored != null;
        update(client);
    }

    /** Returns the permissions of one of the broker's own sessions, to which no rule applies. */
    public static Permissions trusted(Client client) {
        return new Permissions(client, null, null, null, true);
    }

    public Client client() {
        return client;
    }

    /** Asks the policy again. If that fails, nothing is allowed. */
    public void update(Client current) {
        client = current;
        lastTopic = null;

        rules = policy == null && stored == null
                ? null
                : Hooks.ask("The policy", () -> rulesFor(current, policy, stored))
                        .orElse(Rules.NONE)
                        .unwrap(RuleSet.class);
    }

    /** Combines a listener's policy with the user database, at least one of which it has. */
    public static Rules rulesFor(Client client, @Nullable Policy policy, @Nullable StoredPermissions stored) {
        return stored != null
                ? stored.rulesFor(client, policy)
                : requireNonNull(policy).rulesFor(client);
    }

    /** Takes what the registry now says about this client. */
    public void onAccessChanged(StoredAccess access) {
        if (stored != null) {
            stored.setAccess(access);
            update(client);
        }
    }

    /** Takes the registry's rules for all, if they have changed. */
    public void updateCommonRules() {
        if (stored != null && stored.updateCommonRules()) {
            update(client);
        }
    }

    /** Tells whether topics must be looked at for deliveries. */
    public boolean isRestricted() {
        return restricted;
    }

    /** Returns the topic under which only this client may read. Its names are escaped so that they fill one level. */
    public static String replyPrefix(Client client) {
        return REPLIES
                + (client.identity() == null ? "" : Text.percentEncode(client.identity()) + ":")
                + Text.percentEncode(client.id());
    }

    public boolean mayPublish(Will will) {
        MessageView message = MessageView.of(will.record());
        var topic = new Topic();
        topic.set(message);
        boolean allowed = mayPublish(topic, message.qos(), message.retain());
        lastTopic = null;
        return allowed;
    }

    public boolean mayPublish(Topic topic, int qos, boolean retain) {
        if (isKeptForBroker(topic)) {
            return false;
        }
        return !restricted
                || (rulesAllow(Action.publishBit(qos, retain), topic)
                        && (authorizer == null || ask(hook -> hook.mayPublish(client, topic.name()))));
    }

    /** Tells whether only the broker itself may publish to a topic, whatever the rules say. */
    public boolean isKeptForBroker(Topic topic) {
        return topic.isReserved() && (trusted ? topic.name().equals(Feed.CLIENT_EVENTS) : isBrokersOwn(topic.name()));
    }

    /** {@code $SYS} is the broker's own, except where bridges report their state. */
    private static boolean isBrokersOwn(String topic) {
        return Levels.isSystem(topic) && !BRIDGE_STATE.matcher(topic).matches();
    }

    public boolean maySubscribe(String filter, int qos) {
        boolean reply = filter.startsWith(REPLIES) && !trusted;
        return (reply
                        ? isOwnReply(filter)
                        : rules == null || rules.allows(Action.subscribe(qos).bits(), filter))
                && ask(hook -> hook.maySubscribe(client, filter));
    }

    /** Tells whether a refusal to publish comes from the lack of a rule, rather than from a denial or the authorizer. */
    public boolean lacksRuleToPublish(Topic topic, int qos, boolean retain) {
        return !isKeptForBroker(topic) && lacksRule(Action.publishBit(qos, retain), topic, null);
    }

    /** Tells the same of a refusal to subscribe. */
    public boolean lacksRuleToSubscribe(String filter, int qos) {
        return !filter.startsWith(REPLIES) && lacksRule(Action.subscribe(qos).bits(), Topic.ofFilter(filter), filter);
    }

    private boolean lacksRule(int action, Topic topic, @Nullable String exactFilter) {
        lastTopic = null; // This consults other levels of the topic.
        return rules != null && !rules.hasRuleFor(action, topic, exactFilter);
    }

    public boolean mayReceive(Topic topic) {
        return rulesAllow(RECEIVE, topic) && (authorizer == null || ask(hook -> hook.mayReceive(client, topic.name())));
    }

    public String whyNotPublish(Topic topic, int qos, boolean retain) {
        return isBrokersOwn(topic.name()) ? "$SYS is the broker's own" : whyNot(Action.publishBit(qos, retain), topic);
    }

    public String whyNotReceive(Topic topic) {
        return whyNot(RECEIVE, topic);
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
        return topicOrFilter.startsWith(REPLIES) && (topicOrFilter + "/").startsWith(replyPrefix(client) + "/");
    }

    /** Returns what decides an offline client's deliveries, as {@link #mayReceive} would by the rules alone. */
    public static RuleSet forQueue(Client client, Rules rules) {
        return Rules.builder()
                .allow(Action.RECEIVE, replyPrefix(client) + "/#")
                .deny(Action.RECEIVE, REPLIES + "#")
                .build()
                .then(rules)
                .unwrap(RuleSet.class);
    }

    private boolean ask(Predicate<Authorizer> question) {
        Authorizer hook = authorizer;
        return hook == null || Hooks.allows(() -> question.test(hook));
    }
}

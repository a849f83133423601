package dev.nightjar.access;

import dev.nightjar.internal.access.RuleSet;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.mqtt.topic.FilterSet;
import dev.nightjar.mqtt.topic.Levels;
import dev.nightjar.util.Text;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An ordered list of access rules. The first rule that matches decides, and where none matches the answer is no. Rules are
 * immutable, and looking up a topic costs the same however many there are.
 */
public final class Rules {
    /** Allows nothing. */
    public static final Rules NONE = new Rules(RuleSet.NONE);

    /** Allows everything, including topics that begin with {@code $}. */
    public static final Rules ALL = builder().allowEverywhere(Action.ALL).build();

    /** A level of a rule's filter that stands for the client id given to {@link #about}. */
    public static final String CLIENT_ID = FilterSet.CLIENT_ID;

    /** A level of a rule's filter that stands for the name given to {@link #about}. */
    public static final String NAME = FilterSet.NAME;

    private static final Pattern USABLE = Pattern.compile("[^/+#$][^/+#]*");

    private final RuleSet rules;

    private Rules(RuleSet rules) {
        this.rules = rules;
    }

    /** Starts an empty list of rules. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns these rules followed by others, with the placeholder values of the others. */
    public Rules then(Rules others) {
        return new Rules(rules.then(others.rules));
    }

    /** Fills in the placeholders. Each matches one whole level, so a value with a slash or a wildcard matches nothing. */
    public Rules about(String clientId, @Nullable String name) {
        return new Rules(rules.about(clientId, name));
    }

    /** Like {@link #about}, but the values stay with these rules when {@link #then} adds others. */
    public Rules alwaysAbout(String clientId, @Nullable String name) {
        return new Rules(rules.alwaysAbout(clientId, name));
    }

    /** Tells whether a value can take the place of an {@link AccessRule}'s placeholder. */
    public static boolean isUsable(@Nullable String value) {
        return value != null && USABLE.matcher(value).matches();
    }

    /** Tells whether {@link Builder#add(AccessRule)} takes a rule, so that all clients can share the result. */
    public static boolean isFilledByAbout(AccessRule rule) {
        return Stream.of(rule.topic().split("/", -1))
                        .filter(level -> level.equals("${clientid}") || level.equals("${username}"))
                        .count()
                >= rule.placeholders().size();
    }

    /** Tells whether an action is allowed on a topic or, for subscribing, on a filter. */
    public boolean allow(Action action, String topicOrFilter) {
        return rules.allows(action.bits(), topicOrFilter);
    }

    /** Gives the broker its internal form of the rules. Applications have no use for this. */
    public <T> T unwrap(Class<T> type) {
        return type.cast(rules);
    }

    /** Collects rules in order. A filter that is not valid throws {@link IllegalArgumentException}. */
    public static final class Builder {
        private final RuleSet.Builder rules = new RuleSet.Builder();

        private Builder() {}

        /** Allows an action on the topics that a filter matches. */
        public Builder allow(Action action, String filter) {
            rules.add(true, action.bits(), checked(filter), "");
            return this;
        }

        /** Denies an action on the topics that a filter matches. */
        public Builder deny(Action action, String filter) {
            return deny(action, filter, "the rule for " + filter);
        }

        /** Denies an action, and gives the words by which a trace names this rule. */
        public Builder deny(Action action, String filter, String source) {
            rules.add(false, action.bits(), checked(filter), source);
            return this;
        }

        /** Allows or denies subscribing with exactly this filter, and not with the filters that it covers. */
        public Builder exactly(boolean allow, Action action, String filter) {
            rules.addExact(allow, action.bits(), checked(filter));
            return this;
        }

        /** Allows an action on every topic, including those that begin with {@code $}. */
        public Builder allowEverywhere(Action action) {
            rules.addEverywhere(true, action.bits());
            return this;
        }

        /** Denies an action on every topic, including those that begin with {@code $}. */
        public Builder denyEverywhere(Action action) {
            rules.addEverywhere(false, action.bits());
            return this;
        }

        /**
         * Adds a rule, with values for its placeholders. A value is unusable if it is null or empty, begins with {@code $}, or
         * has a slash or a wildcard. A grant with such a value is left out, and a denial with one applies to every topic.
         */
        public Builder add(AccessRule rule, Function<String, @Nullable String> values) {
            return addResolved(rule, placeholder -> {
                String value = values.apply(placeholder);
                return isUsable(value) ? value : null;
            });
        }

        /** Adds a rule whose only placeholders are whole levels with the client id or the user name, for {@link Rules#about} to fill. */
        public Builder add(AccessRule rule) {
            if (!isFilledByAbout(rule)) {
                throw new IllegalArgumentException("the placeholders of " + Text.quote(rule.topic()) + " need values");
            }
            return addResolved(rule, placeholder -> placeholder.equals("clientid") ? CLIENT_ID : NAME);
        }

        private Builder addResolved(AccessRule rule, Function<String, @Nullable String> values) {
            Action action = rule.action();
            if (rule.topic().startsWith(AccessRule.EXACTLY)) {
                return addExact(rule.allow(), action, rule.topic().substring(AccessRule.EXACTLY.length()));
            }
            if (rule.topic().equals(AccessRule.EVERY_TOPIC)) {
                return rule.allow() ? allowEverywhere(action) : denyEverywhere(action);
            }
            if (rule.placeholders().stream().anyMatch(placeholder -> values.apply(placeholder) == null)) {
                // A name with wildcards must neither widen a grant nor escape a denial.
                return rule.allow() ? this : denyEverywhere(action);
            }
            String filter = AccessRule.PLACEHOLDER
                    .matcher(rule.topic())
                    .replaceAll(found -> Matcher.quoteReplacement(String.valueOf(values.apply(found.group(1)))));
            return rule.allow() ? allow(action, filter) : deny(action, filter, "the rule for " + rule.topic());
        }

        private Builder addExact(boolean allow, Action action, String filter) {
            exactly(allow, action, filter);
            if (!filter.contains("+") && !filter.contains("#")) {
                return allow ? allow(action, filter) : deny(action, filter);
            }
            // The messages of an allowed subscription must be deliverable too.
            return allow ? allow(action.without(Action.PUBLISH).without(Action.SUBSCRIBE), filter) : this;
        }

        private static String checked(String filter) {
            String plain = Stream.of(filter.split("/", -1))
                    .map(level -> level.equals(CLIENT_ID) || level.equals(NAME) ? "+" : level)
                    .collect(Collectors.joining("/"));
            if (!Levels.withinLimit(TopicFilter.of(plain).toString())) {
                throw new IllegalArgumentException("a filter has more than " + Levels.LIMIT + " levels");
            }
            return filter;
        }

        /** Returns the rules, and leaves this builder empty. */
        public Rules build() {
            return new Rules(rules.build());
        }
    }
}

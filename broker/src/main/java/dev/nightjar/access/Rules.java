package dev.nightjar.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.topic.FilterBits;
import dev.nightjar.topic.Levels;
import dev.nightjar.topic.Topic;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Subscription;
import dev.nightjar.wire.Writer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An ordered list of access rules. The first that matches decides, and where none does the answer is no. Immutable;
 * looking a topic up costs the same however many rules there are.
 */
public final class Rules {
    public static final Rules NONE = new Rules(new Tier[0], null, null);
    /** Allows everything, topics that begin with {@code $} included. */
    public static final Rules ALL = builder().allowEverywhere(Action.ALL).build();

    /** A level of a rule's filter that stands for the client id given to {@link #about}. */
    public static final String CLIENT_ID = FilterBits.CLIENT_ID;
    /** A level of a rule's filter that stands for the name given to {@link #about}. */
    public static final String NAME = FilterBits.NAME;

    private static final int DENY_SHIFT = Integer.SIZE;

    /** Consecutive rules in which no denial follows a grant, so that one lookup serves them all. */
    private static final class Tier {
        final FilterBits filters = new FilterBits();
        final Map<String, Long> exactFilters = new HashMap<>(0);
        final List<Rule> rules = new ArrayList<>(1);
        long everywhere;

        void add(Rule rule) {
            filters.add(rule.filter, rule.bits);
            rules.add(rule);
        }
    }

    private record Rule(long bits, String filter, String source) {}

    private final Tier[] tiers;
    private final byte @Nullable [] clientId;
    private final byte @Nullable [] name;

    private Rules(Tier[] tiers, byte @Nullable [] clientId, byte @Nullable [] name) {
        this.tiers = tiers;
        this.clientId = clientId;
        this.name = name;
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Returns these rules followed by others, with the others' placeholder values. */
    public Rules then(Rules others) {
        return new Rules(
                Stream.of(tiers, others.tiers).flatMap(Stream::of).toArray(Tier[]::new), others.clientId, others.name);
    }

    /** Fills in the placeholders. Each matches one whole level, so a value with a slash or wildcard matches nothing. */
    public Rules about(String clientId, @Nullable String name) {
        return new Rules(tiers, level(clientId), name == null ? null : level(name));
    }

    private static byte @Nullable [] level(String value) {
        return value.isEmpty() || value.indexOf('+') >= 0 || value.indexOf('#') >= 0 ? null : value.getBytes(UTF_8);
    }

    /** Tells whether an action is allowed on a topic or, for subscribing, a filter. */
    public boolean allow(Action action, String topicOrFilter) {
        return (allowedBits(action.bits(), Topic.ofFilter(topicOrFilter), topicOrFilter) & action.bits())
                == action.bits();
    }

    /** For the broker: returns which of some actions' bits are allowed on a topic that it has already split. */
    public int allowedBits(int actionBits, Topic topic, @Nullable String exactFilter) {
        int allowed = 0;
        for (int i = 0, undecided = actionBits; i < tiers.length && undecided != 0; i++) {
            long bits = tiers[i].everywhere | tiers[i].filters.match(topic, clientId, name);
            if (exactFilter != null) {
                bits |= tiers[i].exactFilters.getOrDefault(exactFilter, 0L);
            }
            undecided &= ~(int) (bits >>> DENY_SHIFT);
            allowed |= undecided & (int) bits;
            undecided &= ~allowed;
        }
        return allowed;
    }

    /** For the broker: tells whether a denial names the topic by a filter, as opposed to denying everywhere. */
    public boolean singleOut(int actionBits, Topic topic) {
        return Stream.of(tiers)
                .anyMatch(tier -> (tier.filters.match(topic, clientId, name) >>> DENY_SHIFT & actionBits) != 0);
    }

    /** For the broker: says why some actions' bits are not allowed on a topic. */
    public String explainRefusal(int actionBits, Topic topic) {
        for (Tier tier : tiers) {
            for (Rule rule : tier.rules) {
                if ((rule.bits >>> DENY_SHIFT & actionBits) != 0
                        && FilterBits.of(rule.filter).match(topic, clientId, name) != 0) {
                    return "denied by " + rule.source;
                }
            }
            if ((tier.everywhere >>> DENY_SHIFT & actionBits) != 0) {
                break;
            }
        }
        return "no access rule allows it";
    }

    /** For the broker: writes what decides about topics, which leaves out the rules for exact filters. */
    public void write(Writer out) {
        out.varint(tiers.length);
        for (Tier tier : tiers) {
            out.i64(tier.everywhere)
                    .list(
                            tier.rules,
                            rule -> out.i64(rule.bits).string(rule.filter).block(rule.source.getBytes(UTF_8)));
        }
        Stream.of(clientId, name).forEach(level -> out.block(Objects.requireNonNullElse(level, Bytes.NONE)));
    }

    public static Rules read(Reader in) {
        List<Tier> tiers = in.list(() -> {
            var tier = new Tier();
            tier.everywhere = in.i64();
            in.list(() -> new Rule(in.i64(), in.text(), new String(in.block(), UTF_8)))
                    .forEach(tier::add);
            return tier;
        });
        return new Rules(
                tiers.toArray(Tier[]::new), level(new String(in.block(), UTF_8)), level(new String(in.block(), UTF_8)));
    }

    /** Collects rules in order. A filter that is not valid throws {@link IllegalArgumentException}. */
    public static final class Builder {
        private final List<Tier> tiers = new ArrayList<>();
        private boolean mayDeny;

        private Builder() {}

        public Builder allow(Action action, String filter) {
            tier(true).add(new Rule(bits(action, true), checked(filter), ""));
            return this;
        }

        public Builder deny(Action action, String filter) {
            return deny(action, filter, "the rule for " + filter);
        }

        /** Adds a denial, with the words by which a trace names it. */
        public Builder deny(Action action, String filter, String source) {
            tier(false).add(new Rule(bits(action, false), checked(filter), source));
            return this;
        }

        /** Allows or denies subscribing with exactly this filter, and not with those that it covers. */
        public Builder exactly(boolean allow, Action action, String filter) {
            tier(allow).exactFilters.merge(checked(filter), bits(action, allow), (first, second) -> first | second);
            return this;
        }

        public Builder allowEverywhere(Action action) {
            tier(true).everywhere |= bits(action, true);
            return this;
        }

        public Builder denyEverywhere(Action action) {
            tier(false).everywhere |= bits(action, false);
            return this;
        }

        private static long bits(Action action, boolean allow) {
            return (long) action.bits() << (allow ? 0 : DENY_SHIFT);
        }

        private Tier tier(boolean allow) {
            if (tiers.isEmpty() || !(allow || mayDeny)) {
                tiers.add(new Tier());
            }
            mayDeny = !allow;
            return tiers.get(tiers.size() - 1);
        }

        private static String checked(String filter) {
            String plain = Stream.of(filter.split("/", -1))
                    .map(level -> level.equals(CLIENT_ID) || level.equals(NAME) ? "+" : level)
                    .collect(Collectors.joining("/"));
            if (!Levels.withinLimit(Subscription.checked(plain))) {
                throw new IllegalArgumentException("a filter has more than " + Levels.LIMIT + " levels");
            }
            return filter;
        }

        public Rules build() {
            var rules = new Rules(tiers.toArray(Tier[]::new), null, null);
            tiers.clear();
            return rules;
        }
    }
}

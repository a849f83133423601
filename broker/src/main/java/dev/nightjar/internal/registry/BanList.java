package dev.nightjar.internal.registry;

import dev.nightjar.admin.Ban;
import dev.nightjar.api.Client;
import io.netty.handler.ipfilter.IpFilterRule;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The bans, in the form in which a node checks its clients. One thread changes it, and any may read it. */
public final class BanList {
    /** The most bans that name one client id, user or address. */
    public static final int MOST_EXACT = 100_000;

    /** The most bans with a range or a pattern, each of which every login must be tested against. */
    public static final int MOST_GENERAL = 1000;

    private record General(Predicate<Client> covers, long untilMillis) {}

    /** The ends of the bans, by the bans' stored names. */
    private final Map<String, Long> exact = new ConcurrentHashMap<>();

    private final Map<String, General> general = new ConcurrentHashMap<>();

    void set(String name, byte @Nullable [] stored) {
        Ban.Kind kind = BanCodec.kindIn(name);
        if (stored == null) {
            exact.remove(name);
            general.remove(name);
        } else if (isExact(kind)) {
            exact.put(name, BanCodec.untilMillis(stored));
        } else {
            general.put(name, new General(test(kind, name.substring(1)), BanCodec.untilMillis(stored)));
        }
    }

    private static boolean isExact(Ban.Kind kind) {
        return kind == Ban.Kind.CLIENT_ID || kind == Ban.Kind.USER || kind == Ban.Kind.ADDRESS;
    }

    /** Returns the one spelling under which a ban is stored, or throws {@link IllegalArgumentException} if it is not valid. */
    public static String canonical(Ban.Kind kind, String who) {
        if (!isExact(kind)) {
            var _ = test(kind, who);
        }
        return kind == Ban.Kind.ADDRESS ? NetUtil.toAddressString(AddressRanges.address(who)) : who;
    }

    private static Predicate<Client> test(Ban.Kind kind, String who) {
        if (kind == Ban.Kind.NETWORK) {
            IpFilterRule range = AddressRanges.range(who);
            return client -> client.address() instanceof InetSocketAddress address
                    && !address.isUnresolved()
                    && range.matches(address);
        }
        var pattern = new BoundedPattern(who);
        return kind == Ban.Kind.CLIENT_ID_PATTERN
                ? client -> !client.id().isEmpty() && pattern.mayBeIn(client.id())
                : client -> namesOf(client).anyMatch(pattern::mayBeIn);
    }

    private static Stream<String> namesOf(Client client) {
        return Stream.concat(Stream.ofNullable(client.identity()), Stream.ofNullable(client.username()))
                .distinct();
    }

    /** Tells whether a ban covers a client at a time of day. An empty client id is one that is not known yet. */
    public boolean covers(Client client, long wallMillis) {
        return (!exact.isEmpty() && namesOfBansOn(client).anyMatch(name -> has(name, wallMillis)))
                || (!general.isEmpty()
                        && general.values().stream()
                                .anyMatch(ban -> ban.untilMillis > wallMillis && ban.covers.test(client)));
    }

    /** Tells whether the exact ban with a stored name is in force. */
    public boolean has(String name, long wallMillis) {
        return exact.getOrDefault(name, 0L) > wallMillis;
    }

    private static Stream<String> namesOfBansOn(Client client) {
        InetAddress address = client.address() instanceof InetSocketAddress socket ? socket.getAddress() : null;
        return Stream.of(
                        Stream.of(BanCodec.nameOf(Ban.Kind.CLIENT_ID, client.id())),
                        namesOf(client).map(name -> BanCodec.nameOf(Ban.Kind.USER, name)),
                        Stream.ofNullable(address)
                                .map(known -> BanCodec.nameOf(Ban.Kind.ADDRESS, NetUtil.toAddressString(known))))
                .flatMap(names -> names);
    }

    public boolean hasRoomFor(Ban.Kind kind) {
        return isExact(kind) ? exact.size() < MOST_EXACT : general.size() < MOST_GENERAL;
    }

    /** Returns how many bans the broker may still add by itself, which leaves the rest to administrators. */
    public int automaticRoom() {
        return Math.max(0, MOST_EXACT / 10 * 9 - exact.size());
    }

    /** Tells whether any ban has ended. */
    public boolean hasEnded(long wallMillis) {
        return exact.values().stream().anyMatch(until -> until <= wallMillis)
                || general.values().stream().anyMatch(ban -> ban.untilMillis <= wallMillis);
    }
}

package dev.nightjar;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Ban;
import dev.nightjar.internal.registry.BanCodec;
import dev.nightjar.internal.registry.BanList;
import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.registry.Table;
import dev.nightjar.internal.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The bans, which apply on every listener. Every method blocks, and a change holds on all nodes when it returns. A ban that has
 * ended counts as deleted.
 */
public final class Bans {
    private static final long CLEAN_UP_INTERVAL_MILLIS = 10_000;

    private final RegistryClient registry;
    private final Clock clock;
    private volatile long cleanUpAtMillis = Long.MIN_VALUE;

    Bans(RegistryClient registry, Clock clock) {
        this.registry = registry;
        this.clock = clock;
    }

    /**
     * Adds a ban, and disconnects the clients that it covers. Their sessions stay, and their wills are dropped.
     *
     * @return the ban as it is stored, or nothing if the same clients are banned already
     * @throws IllegalArgumentException if the ban is not valid or has ended, or there are too many
     */
    public Optional<Ban> add(Ban ban) {
        String who = BanList.canonical(ban.kind(), RegistryClient.checkName("who", ban.who()));
        if (ban.by().length() > RegistryClient.LONGEST_NAME || ban.reason().length() > RegistryClient.LONGEST_NAME) {
            throw new IllegalArgumentException(
                    "by and reason have at most " + RegistryClient.LONGEST_NAME + " characters");
        }
        RegistryChange put = BanCodec.put(new Ban(ban.kind(), who, ban.by(), ban.reason(), ban.at(), ban.until()));
        if (hasEnded(requireNonNull(put.value()))) {
            throw new IllegalArgumentException("until must be in the future");
        }
        removeEnded();
        if (!registry.mirror().bans().hasRoomFor(ban.kind())) {
            throw new IllegalArgumentException("there can be at most %,d bans, and %,d more with a range or a pattern"
                    .formatted(BanList.MOST_EXACT, BanList.MOST_GENERAL));
        }
        Optional<byte[]> old = registry.get(Table.BANS, put.name());
        return old.map(this::hasEnded).orElse(true) && registry.change(put.onlyIfStill(old.orElse(null)))
                ? Optional.of(BanCodec.read(put.name(), requireNonNull(put.value())))
                : Optional.empty();
    }

    /** Adds the bans of flapping clients together, as far as there is room. Other bans on the same clients stay as they are. */
    void addAutomatic(List<Ban> bans) {
        removeEnded();
        BanList known = registry.mirror().bans();
        List<RegistryChange> changes = bans.stream()
                .map(BanCodec::put)
                .filter(put -> !known.has(put.name(), clock.wallMillis()))
                .limit(known.automaticRoom())
                .toList();
        if (!changes.isEmpty()) {
            registry.commit(changes);
        }
    }

    private void removeEnded() {
        if (clock.steadyMillis() < cleanUpAtMillis) {
            return;
        }
        cleanUpAtMillis = clock.steadyMillis() + CLEAN_UP_INTERVAL_MILLIS;
        if (registry.mirror().bans().hasEnded(clock.wallMillis())) {
            Stream<RegistryChange> removals = registry.list(
                            Table.BANS,
                            (name, stored) ->
                                    RegistryChange.remove(Table.BANS, name).onlyIfStill(stored))
                    .filter(removal -> hasEnded(removal.expected()));
            Inspector.sumOverBatches(removals, 1000, registry::commit);
        }
    }

    private boolean hasEnded(byte[] stored) {
        return BanCodec.untilMillis(stored) <= clock.wallMillis();
    }

    /** Lifts a ban, and tells whether there was one. */
    public boolean delete(Ban.Kind kind, String who) {
        String name = BanCodec.nameOf(kind, BanList.canonical(kind, who));
        return registry.get(Table.BANS, name)
                        .filter(stored -> !hasEnded(stored))
                        .isPresent()
                && registry.remove(Table.BANS, name);
    }

    /** Lifts all bans. */
    public void clear() {
        registry.changeAll(registry.list(Table.BANS, (name, _) -> RegistryChange.remove(Table.BANS, name)));
    }

    /** Lists the bans by kind, and then in the order of whom they are for. */
    public Stream<Ban> list() {
        return registry.list(Table.BANS, Map::entry)
                .filter(entry -> !hasEnded(entry.getValue()))
                .map(entry -> BanCodec.read(entry.getKey(), entry.getValue()));
    }
}

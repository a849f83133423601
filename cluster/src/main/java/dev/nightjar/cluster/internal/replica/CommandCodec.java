package dev.nightjar.cluster.internal.replica;

import dev.nightjar.api.Discard;
import dev.nightjar.internal.access.RuleSet;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.ConnectionInfoCodec;
import dev.nightjar.internal.state.PublishBatch;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Will;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.mqtt.topic.Lag;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The encoding of commands in the Raft log. Reading adds the proposing node's epoch to its connection numbers. */
final class CommandCodec {
    private CommandCodec() {}

    static void write(Writer out, Command command) {
        switch (command) {
            case Command.OfConnection ofConnection ->
                writeOfConnection(
                        out.u8('o')
                                .i64(ofConnection.origin().connection())
                                .string(ofConnection.origin().clientId()),
                        ofConnection);
            case Command.SweepQueue sweep -> {
                ConnectionInfoCodec.write(
                        out.u8('s').string(sweep.clientId()).optionalString(sweep.identity()), sweep.principal());
                sweep.rules().write(out);
            }
            case Command.DeleteRetained delete ->
                out.u8('d').i64(delete.ticket()).list(delete.topics(), out::string);
            case Command.AdministerSession administer ->
                out.u8('i')
                        .i64(administer.ticket())
                        .string(administer.clientId())
                        .string(administer.action().name());
            case Command.StoreDeadLetter store ->
                out.u8('l').i64(store.ticket()).string(store.sessionId()).block(store.record());
            case Command.ResendDeadLetter resend ->
                out.u8('r').i64(resend.ticket()).string(resend.sessionId()).string(resend.topic());
            case Command.ChangeRegistry change ->
                out.u8('g').i64(change.ticket()).list(change.changes(), each -> each.write(out));
            case Command.ConfirmRegistry confirm ->
                out.u8('k').i64(confirm.ticket()).i64(confirm.revision());
            case Command.ConfigureSessions configure -> writeSessions(out.u8('c'), configure.subscriptions());
            case Command.Tick _ -> out.u8('t');
            case Command.DropConnections _ ->
                throw new IllegalArgumentException("no node submits " + command.getClass());
        }
    }

    static Command read(Reader in, int nodeEpoch) {
        int code = in.u8();
        return switch (code) {
            case 'o' -> readOfConnection(Origin.decode(Origin.withNodeEpoch(in.i64(), nodeEpoch), in.text()), in);
            case 's' ->
                new Command.SweepQueue(
                        in.text(), in.optionalText(), ConnectionInfoCodec.readPrincipal(in), RuleSet.read(in));
            case 'd' -> new Command.DeleteRetained(Origin.withNodeEpoch(in.i64(), nodeEpoch), in.list(in::text));
            case 'i' ->
                new Command.AdministerSession(
                        Origin.withNodeEpoch(in.i64(), nodeEpoch), in.text(), Command.SessionAction.valueOf(in.text()));
            case 'l' -> new Command.StoreDeadLetter(Origin.withNodeEpoch(in.i64(), nodeEpoch), in.text(), in.block());
            case 'r' -> new Command.ResendDeadLetter(Origin.withNodeEpoch(in.i64(), nodeEpoch), in.text(), in.text());
            // Before format 3, this paused a publisher. It names no session, and so does nothing now.
            case 'w' -> new Command.SetLag(Origin.decode(in.i64(), ""), in.flag() ? Lag.BEHIND : Lag.NONE);
            case 'g' ->
                new Command.ChangeRegistry(
                        Origin.withNodeEpoch(in.i64(), nodeEpoch), in.list(() -> RegistryChange.read(in)));
            case 'k' -> new Command.ConfirmRegistry(Origin.withNodeEpoch(in.i64(), nodeEpoch), in.i64());
            case 'c' -> new Command.ConfigureSessions(readSessions(in));
            case 't' -> new Command.Tick();
            default -> throw unknown(code);
        };
    }

    private static void writeOfConnection(Writer out, Command.OfConnection command) {
        switch (command) {
            case Command.Publish publish ->
                out.u8('p').block(publish.batch().records()).block(publish.packetIds());
            case Command.PublishRest rest -> {
                writeOfConnection(out.u8('m'), rest.publish());
                out.u32(rest.recordAt())
                        .u32(rest.packetIdAt())
                        .block(rest.refused().toBytes())
                        .block(rest.unmatched().toBytes());
            }
            case Command.Acknowledge acknowledge -> acknowledge.numbers().write(out.u8('s'));
            case Command.PubrecReceived received -> received.numbers().write(out.u8('v'));
            case Command.ReleasePacketIds release -> release.packetIds().write(out.u8('e'));
            case Command.ReadQueue read -> out.u8('r').i64(read.from());
            case Command.SetLag change -> out.u8('g').string(change.lag().name());
            case Command.MoveToDeadLetters move ->
                out.u8('x')
                        .i64(move.position())
                        .string(move.topic())
                        .string(move.reason())
                        .flag(move.retried());
            case Command.QueueRetained value -> out.u8('q').string(value.topic());
            case Command.Reassign reassign ->
                out.u8('d').i64(reassign.position()).string(reassign.cause().name());
            case Command.AddSubscriptions add ->
                Subscription.writeAll(Subscription.writeAll(out.u8('a'), add.subscriptions()), add.toReplay());
            case Command.RemoveSubscriptions remove -> out.u8('u').list(remove.filters(), out::string);
            case Command.CloseSession close ->
                ConnectionInfoCodec.write(
                        out.u8('l')
                                .flag(close.keepWill())
                                .i64(close.expirySeconds())
                                .i64(close.sentUpTo()),
                        close.departure());
            case Command.OpenSession open -> write(out.u8(open.judgedBy() == null ? 'c' : 'j'), open);
        }
    }

    private static Command readOfConnection(Origin origin, Reader in) {
        int code = in.u8();
        return switch (code) {
            case 'p' -> new Command.Publish(new PublishBatch(origin, in.block()), in.block());
            case 'm' ->
                new Command.PublishRest(
                        (Command.Publish) readOfConnection(origin, in),
                        (int) in.u32(),
                        (int) in.u32(),
                        PacketIds.of(in.block()),
                        PacketIds.of(in.block()));
            case 's' -> new Command.Acknowledge(origin, SequenceSet.read(in), false);
            case 'v' -> new Command.PubrecReceived(origin, SequenceSet.read(in));
            case 'e' -> new Command.ReleasePacketIds(origin, SequenceSet.read(in));
            case 'r' -> new Command.ReadQueue(origin, in.i64());
            case 'd' -> new Command.Reassign(origin, in.i64(), Discard.valueOf(in.text()));
            case 'g' -> new Command.SetLag(origin, Lag.valueOf(in.text()));
            case 'x' -> new Command.MoveToDeadLetters(origin, in.i64(), in.text(), in.text(), in.flag());
            case 'q' -> new Command.QueueRetained(origin, in.text());
            case 'a' -> new Command.AddSubscriptions(origin, Subscription.readAll(in), Subscription.readAll(in));
            case 'u' -> new Command.RemoveSubscriptions(origin, in.list(in::text));
            case 'l' ->
                new Command.CloseSession(origin, in.flag(), in.i64(), in.i64(), ConnectionInfoCodec.readDeparture(in));
            case 'c', 'j' -> readOpenSession(origin, in, code == 'j');
            default -> throw unknown(code);
        };
    }

    private static void write(Writer out, Command.OpenSession open) {
        out.optionalString(open.identity());
        optional(out, open.principal(), principal -> ConnectionInfoCodec.write(out, principal));
        out.flag(open.cleanStart())
                .u32(open.expirySeconds())
                .u16(open.receiveMaximum())
                .flag(open.canBeRefused());
        optional(
                out,
                open.will(),
                will -> out.block(will.record()).i64(will.delaySeconds()).i64(will.expirySeconds()));
        optional(out, open.visit(), visit -> ConnectionInfoCodec.write(out, visit));
        Optional.ofNullable(open.judgedBy())
                .ifPresent(stamp -> out.i64(stamp.revision()).u32(stamp.credentials()));
    }

    private static Command.OpenSession readOpenSession(Origin origin, Reader in, boolean hasStamp) {
        return new Command.OpenSession(
                origin,
                in.optionalText(),
                in.flag() ? ConnectionInfoCodec.readPrincipal(in) : null,
                in.flag(),
                in.u32(),
                in.u16(),
                in.flag(),
                in.flag() ? new Will(in.block(), in.i64(), in.i64()) : null,
                in.flag() ? ConnectionInfoCodec.readVisit(in) : null,
                hasStamp ? new StoredAccess.Stamp(in.i64(), (int) in.u32()) : null);
    }

    private static <T> void optional(Writer out, @Nullable T value, Consumer<T> write) {
        out.flag(value != null);
        Optional.ofNullable(value).ifPresent(write);
    }

    static Writer writeSessions(Writer out, Map<String, List<Subscription>> sessions) {
        return out.list(
                sessions.entrySet(),
                session -> Subscription.writeAll(out.string(session.getKey()), session.getValue()));
    }

    static Map<String, List<Subscription>> readSessions(Reader in) {
        var sessions = new TreeMap<String, List<Subscription>>();
        in.list(() -> Map.entry(in.text(), Subscription.readAll(in)))
                .forEach(session -> sessions.put(session.getKey(), session.getValue()));
        return sessions;
    }

    private static StoreException unknown(int code) {
        return new StoreException("the cluster's log has a command " + code + ", which needs a newer Nightjar");
    }
}

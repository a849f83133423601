package dev.nightjar.mqtt.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A reusable view of one message, wherever its bytes lie: in the PUBLISH that brought it, or in a record. A record is
 * the one form in which messages cross threads, wait in queues and are stored:
 *
 * <pre>flags, [expiry deadline], [brokers passed], [id], topic, properties length, payload length, properties, payload</pre>
 *
 * The properties are those that subscribers get unchanged, still encoded.
 */
public final class MessageView {
    /** The deadline of a message that does not expire. */
    public static final long NEVER = Long.MAX_VALUE;

    private static final int QOS_BITS = 0x03;
    private static final int RETAIN_BIT = 0x04;
    private static final int EXPIRES_BIT = 0x08;
    private static final int VIA_BIT = 0x10;
    private static final int ID_BIT = 0x20;

    private final Reader in = new Reader();

    byte[] topicData = Bytes.NONE;
    int topicAt;
    int topicLength;
    byte[] data = Bytes.NONE;
    int propertiesAt;
    int payloadAt;
    int end;
    int qos;
    boolean retain;
    long expiresAt = NEVER;
    byte[] via = Bytes.NONE;
    long id;
    byte @Nullable [] record;

    /** Views the record at a position in an array that never changes, and returns where the next one begins. */
    public int read(byte[] records, int at) {
        in.over(records, at, records.length);
        int flags = in.u8();
        qos = flags & QOS_BITS;
        retain = (flags & RETAIN_BIT) != 0;
        expiresAt = (flags & EXPIRES_BIT) != 0 ? in.i64() : NEVER;
        via = (flags & VIA_BIT) != 0 ? in.binary() : Bytes.NONE;
        id = (flags & ID_BIT) != 0 ? in.i64() : 0;
        topicLength = in.u16();
        topicAt = in.skip(topicLength);
        int propertiesLength = in.varint();
        int payloadLength = in.varint();
        propertiesAt = in.position();
        payloadAt = propertiesAt + propertiesLength;
        end = payloadAt + payloadLength;
        topicData = records;
        data = records;
        record = at == 0 && end == records.length ? records : null;
        return end;
    }

    public static MessageView of(byte[] record) {
        var message = new MessageView();
        message.read(record, 0);
        return message;
    }

    /** Makes a message from its parts, or throws {@link IllegalArgumentException} if the topic is not valid. */
    public static MessageView of(String topic, int qos, boolean retain, byte[] properties, byte[] payload) {
        byte[] name = new Writer().string(topic).toBytes();
        try {
            Utf8.checkTopic(name, 2, name.length, "the topic name");
        } catch (ProtocolViolation e) {
            throw new IllegalArgumentException(e.explanation(), e);
        }
        var message = new MessageView();
        message.setTopic(name, 2, name.length - 2);
        message.qos = qos;
        message.retain = retain;
        message.payloadAt = properties.length;
        message.end = properties.length + payload.length;
        message.data = new Writer(message.end).bytes(properties).bytes(payload).data();
        return message;
    }

    /** Must be called after the bytes in view were changed. */
    public void forgetRecord() {
        record = null;
    }

    byte[] properties() {
        return Arrays.copyOfRange(data, propertiesAt, payloadAt);
    }

    byte[] payload() {
        return Arrays.copyOfRange(data, payloadAt, end);
    }

    public byte[] payloadStart(int mostBytes) {
        return Arrays.copyOfRange(data, payloadAt, payloadAt + Math.min(mostBytes, payloadLength()));
    }

    /** Returns a record with only the start of the payload, and without properties that are longer than that. */
    public byte[] recordWithin(int payloadBytes) {
        int wholeEnd = end;
        int allProperties = propertiesAt;
        end = payloadAt + Math.min(payloadBytes, payloadLength());
        propertiesAt = payloadAt - propertiesAt > payloadBytes ? payloadAt : propertiesAt;
        byte[] shortened = new byte[recordSize()];
        writeRecord(shortened, 0);
        end = wholeEnd;
        propertiesAt = allProperties;
        return shortened;
    }

    /** Returns the number that tells this message from all others, or 0. A message gets one only if something follows its way. */
    public long id() {
        return id;
    }

    public void setId(long id) {
        this.id = id;
        record = null;
    }

    /** Returns a checksum of the whole payload, with its length. */
    public long payloadChecksum() {
        var sum = new CRC32C();
        sum.update(data, payloadAt, payloadLength());
        return sum.getValue() << 32 | payloadLength();
    }

    /** Returns a copy as if it had been published here, and had passed no remote broker. */
    public MessageView withoutVia() {
        MessageView copy = of(record());
        copy.via = Bytes.NONE;
        copy.record = null;
        return copy;
    }

    public int recordSize() {
        int lengths = Bytes.varintSize(payloadAt - propertiesAt) + Bytes.varintSize(payloadLength());
        return (expiresAt == NEVER ? 3 : 11)
                + (via.length == 0 ? 0 : 2 + via.length)
                + (id == 0 ? 0 : Long.BYTES)
                + topicLength
                + lengths
                + end
                - propertiesAt;
    }

    public void writeRecord(byte[] target, int at) {
        target[at++] = (byte) (qos
                | (retain ? RETAIN_BIT : 0)
                | (expiresAt == NEVER ? 0 : EXPIRES_BIT)
                | (via.length == 0 ? 0 : VIA_BIT)
                | (id == 0 ? 0 : ID_BIT));
        if (expiresAt != NEVER) {
            at = Bytes.putLong(target, at, expiresAt);
        }
        if (via.length > 0) {
            at = Bytes.put(target, Bytes.putU16(target, at, via.length), via, 0, via.length);
        }
        if (id != 0) {
            at = Bytes.putLong(target, at, id);
        }
        at = Bytes.put(target, Bytes.putU16(target, at, topicLength), topicData, topicAt, topicLength);
        at = Bytes.putVarint(target, at, payloadAt - propertiesAt);
        at = Bytes.putVarint(target, at, payloadLength());
        Bytes.put(target, at, data, propertiesAt, end - propertiesAt);
    }

    /** Returns the message as a record that may be kept. It is copied at most once, however many keep it. */
    public byte[] record() {
        byte[] kept = record;
        if (kept == null) {
            kept = new byte[recordSize()];
            writeRecord(kept, 0);
            record = kept;
        }
        return kept;
    }

    /** Takes over what another message carries besides its content: its deadline, its id and the brokers that it has passed. */
    public void copyMetadata(MessageView source) {
        expiresAt = source.expiresAt;
        via = source.via;
        id = source.id;
        record = null;
    }

    /** Drops the references to the bytes in view, which may be large. */
    public void clear() {
        topicData = Bytes.NONE;
        data = Bytes.NONE;
        record = null;
        in.over(data, 0, 0);
    }

    public void setTopic(byte[] data, int at, int length) {
        topicData = data;
        topicAt = at;
        topicLength = length;
    }

    /** Starts the message's lifetime. A negative interval means that it has none. */
    public void expireIn(long seconds, long nowMillis) {
        expiresAt = seconds < 0 ? NEVER : nowMillis + seconds * 1000;
        record = null;
    }

    /** Returns the Message Expiry Interval to forward: what is left of the lifetime [MQTT-3.3.2-6]. */
    long secondsLeft(long nowMillis) {
        return Math.clamp((expiresAt - nowMillis + 999) / 1000, 0, 0xFFFF_FFFFL);
    }

    public String topic() {
        return new String(topicData, topicAt, topicLength, UTF_8);
    }

    public byte[] topicBytes() {
        return Arrays.copyOfRange(topicData, topicAt, topicAt + topicLength);
    }

    public byte[] topicData() {
        return topicData;
    }

    public int topicAt() {
        return topicAt;
    }

    public int topicLength() {
        return topicLength;
    }

    /** Returns the array that holds the properties and, right behind them, the payload. */
    public byte[] data() {
        return data;
    }

    public int end() {
        return end;
    }

    public int payloadLength() {
        return end - payloadAt;
    }

    public int qos() {
        return qos;
    }

    public boolean retain() {
        return retain;
    }

    public long expiresAt() {
        return expiresAt;
    }
}

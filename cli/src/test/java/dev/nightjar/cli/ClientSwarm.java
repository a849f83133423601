package dev.nightjar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessageType;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Thousands of MQTT 3.1.1 clients on one thread. They acknowledge what they get, and note only its topic's last level, a number. */
final class ClientSwarm implements AutoCloseable {
    private static final int HEAD_BYTES = 64;

    private final TestClient encoder = new TestClient(null);
    private final Selector selector = Selector.open();
    private final ByteBuffer input = ByteBuffer.allocate(1 << 20);
    private final List<Member> members = new ArrayList<>();

    private static final class Member {
        final BitSet received = new BitSet();
        SocketChannel socket;
        int answers;

        // The packet that is being read. Only its start is kept.
        final ByteBuffer head = ByteBuffer.allocate(HEAD_BYTES);
        int firstByte;
        int lengthShift;
        int left;
    }

    ClientSwarm(int size) throws IOException {
        IntStream.range(0, size).forEach(i -> members.add(new Member()));
    }

    /** Connects each member, and waits for its CONNACK and for its SUBACK if there is a filter. */
    void connect(List<Integer> ports, IntFunction<Hello> hello, String filter) throws IOException {
        for (int i = 0; i < members.size(); i++) {
            Member member = members.get(i);
            member.answers = 0;
            member.firstByte = 0;
            member.socket = SocketChannel.open(
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), ports.get(i % ports.size())));
            member.socket.write(
                    ByteBuffer.wrap(encoder.encode(hello.apply(i).level(4).build())));
            if (filter != null) {
                member.socket.write(ByteBuffer.wrap(encoder.encode(Packets.subscribe(1, 1, 0, filter))));
            }
            member.socket.configureBlocking(false).register(selector, SelectionKey.OP_READ, member);
        }
        readUntil(member -> member.answers == (filter == null ? 1 : 2));
    }

    void awaitNumbers(int count) throws IOException {
        readUntil(member -> member.received.nextClearBit(0) == count);
    }

    private void readUntil(Predicate<Member> done) throws IOException {
        for (Member waiting : members) {
            while (!done.test(waiting)) {
                assertThat(selector.select(60_000)).as("sockets with news").isPositive();
                for (SelectionKey key : selector.selectedKeys()) {
                    read((Member) key.attachment());
                }
                selector.selectedKeys().clear();
            }
        }
    }

    private void read(Member member) throws IOException {
        assertThat(member.socket.read(input.clear())).as("still connected").isNotNegative();
        var acks = new Writer();
        for (input.flip(); input.hasRemaining(); ) {
            if (member.firstByte == 0) {
                member.firstByte = input.get() & 0xFF;
                member.lengthShift = 0;
                member.left = 0;
                member.head.clear();
            } else if (member.lengthShift >= 0) {
                byte digit = input.get();
                member.left |= (digit & 0x7F) << member.lengthShift;
                member.lengthShift = digit < 0 ? member.lengthShift + 7 : -1;
            } else {
                int piece = Math.min(member.left, input.remaining());
                member.head.put(input.array(), input.position(), Math.min(piece, member.head.remaining()));
                input.position(input.position() + piece);
                member.left -= piece;
                if (member.left == 0) {
                    handle(member, acks);
                }
            }
        }
        for (ByteBuffer output = ByteBuffer.wrap(acks.toBytes()); output.hasRemaining(); ) {
            member.socket.write(output);
        }
    }

    private static void handle(Member member, Writer acks) {
        ByteBuffer head = member.head;
        if (member.firstByte >> 4 == MqttMessageType.PUBLISH.value()) {
            String topic = UTF_8.decode(head.slice(2, head.getShort(0))).toString();
            member.received.set(Integer.parseInt(topic.substring(topic.lastIndexOf('/') + 1)));
            acks.u16(0x4002).u16(head.getChar(2 + topic.length()));
        } else {
            assertThat(head.get(head.position() - 1))
                    .as("the code of CONNACK or SUBACK")
                    .isBetween((byte) 0, (byte) 1);
            member.answers++;
        }
        member.firstByte = 0;
    }

    /** Drops every connection without a DISCONNECT. */
    void drop() throws IOException {
        for (Member member : members) {
            if (member.socket != null) {
                member.socket.close();
            }
        }
        selector.selectNow();
    }

    @Override
    public void close() throws IOException {
        try (selector) {
            drop();
        }
    }
}

package dev.nightjar.cli.client;

import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.PropertyList;
import dev.nightjar.mqtt.codec.Version;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Stack;
import java.util.stream.Stream;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** Any MQTT 5 property on any packet that a client sends, in the form that Mosquitto's clients take. */
final class PropertyFlags {
    private static final Map<String, Integer> PACKETS = Map.ofEntries(
            Map.entry("connect", PacketType.CONNECT),
            Map.entry("will", PropertyList.WILL),
            Map.entry("publish", PacketType.PUBLISH),
            Map.entry("subscribe", PacketType.SUBSCRIBE),
            Map.entry("disconnect", PacketType.DISCONNECT));

    @Option(
            names = {"-D", "--property"},
            paramLabel = "PACKET NAME VALUE",
            parameterConsumer = Parser.class,
            hideParamSyntax = true,
            description =
                    "Any property of connect, will, publish, subscribe or disconnect, such as -D connect receive-maximum 10. A user-property takes a name and a value.")
    List<List<String>> given = new ArrayList<>();

    PropertyList of(int packetType) {
        var list = new PropertyList(packetType);
        for (List<String> words : given) {
            if (Objects.equals(PACKETS.get(words.getFirst()), packetType)) {
                list.add(
                        PropertyList.named(words.get(1)),
                        words.subList(2, words.size()).toArray(String[]::new));
            }
        }
        return list;
    }

    /** Encodes properties. It throws before MQTT 5, where they would be dropped silently. */
    static byte[] encoded(PropertyList list, Version version) {
        byte[] bytes = list.toBytes();
        if (bytes.length > 0 && version != Version.V5) {
            throw new IllegalArgumentException("properties need MQTT 5");
        }
        return bytes;
    }

    static final class Parser implements IParameterConsumer {
        @Override
        @SuppressWarnings("JdkObsolete") // The type is picocli's choice.
        public void consumeParameters(Stack<String> arguments, ArgSpec flag, CommandSpec command) {
            int count =
                    arguments.size() > 1 && arguments.get(arguments.size() - 2).equals("user-property") ? 4 : 3;
            if (arguments.size() < count || !PACKETS.containsKey(arguments.peek())) {
                throw new ParameterException(
                        command.commandLine(),
                        "-D needs connect, will, publish, subscribe or disconnect, then a property's name and its value");
            }
            flag.<List<List<String>>>getValue()
                    .add(Stream.generate(arguments::pop).limit(count).toList());
        }
    }
}

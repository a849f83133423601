package dev.nightjar.internal.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.access.ClientIdBinding;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.Version;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Decides one connection's client id, from its CONNECT and its listener's {@link ClientIdBinding}. */
final class ClientIds {
    private final ClientIdBinding binding;
    private final String sent;
    private final String generated;

    /** Throws if no identity could make the CONNECT's id acceptable. */
    ClientIds(ClientIdBinding binding, Connect connect, Version version) {
        this.binding = binding;
        sent = binding == ClientIdBinding.REPLACE ? "" : connect.clientId();
        boolean isRandom = sent.isEmpty() && (binding == ClientIdBinding.NONE || binding == ClientIdBinding.PREFIX);
        if (isRandom && (version == Version.V3_1 || (version == Version.V3_1_1 && !connect.cleanStart()))) {
            throw new ProtocolViolation(
                    ReasonCode.CLIENT_IDENTIFIER_NOT_VALID,
                    "an empty client id needs MQTT 5, or 3.1.1 with a clean session");
        }
        requireUnreserved(sent);
        // 23 characters, which any server takes.
        generated =
                isRandom ? "nj" + UUID.randomUUID().toString().replace("-", "").substring(11) : "";
    }

    private static void requireUnreserved(String clientId) {
        if (SessionKind.isReserved(clientId)) {
            throw new ProtocolViolation(
                    ReasonCode.CLIENT_IDENTIFIER_NOT_VALID,
                    "client ids that begin with $bridge/, $feed/ or $local/ are the broker's own");
        }
    }

    /** Returns the id before authentication, which is empty if it will be made from the identity. */
    String beforeLogin() {
        return sent.isEmpty() && binding == ClientIdBinding.NONE ? generated : sent;
    }

    /** Returns the id that the client gets under a name, if {@link #admits} agrees. */
    String under(@Nullable String name) {
        if (name == null || !beforeLogin().isEmpty()) {
            return beforeLogin();
        }
        return binding == ClientIdBinding.PREFIX ? name + "-" + generated : name;
    }

    boolean admits(@Nullable String name) {
        String id = under(name);
        requireUnreserved(id);
        if (binding == ClientIdBinding.NONE) {
            return true;
        }
        // Without the separator, the user dev1 could take the ids of dev10.
        return name != null
                && !name.isEmpty()
                && id.getBytes(UTF_8).length <= 0xFFFF
                && (id.equals(name)
                        || (binding == ClientIdBinding.PREFIX
                                && id.startsWith(name)
                                && !Character.isLetterOrDigit(id.codePointAt(name.length()))));
    }
}

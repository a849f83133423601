package dev.nightjar.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.access.ClientIdBinding;
import dev.nightjar.admin.Ban;
import dev.nightjar.api.Verdict;
import dev.nightjar.internal.connection.Flapping;
import dev.nightjar.internal.registry.BanCodec;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BanTest {
    private final Rig rig = new Rig();

    private Instant now() {
        return Instant.ofEpochMilli(rig.settings().clock().wallMillis());
    }

    private static Hello device() {
        return Hello.durable("dev-1").user("ann", "").will(Packets.message("will", "", 1), 0);
    }

    @ParameterizedTest
    @CsvSource({"CLIENT_ID, dev-1", "USER, ann", "CLIENT_ID_PATTERN, ^dev-", "USER_PATTERN, n+$"})
    void aBanDisconnectsWithoutTheWillAndKeepsOutUntilItEnds(Ban.Kind kind, String who) {
        TestClient other = rig.client("other").subscribe("will", 1);
        TestClient banned = rig.client(device());

        rig.changeRegistry(BanCodec.put(Ban.of(kind, who, now().plusSeconds(60))));

        assertThat(banned.expectDisconnect()).isEqualTo(0x87);
        other.expectNothing();
        assertThat(rig.open().connect(device())).isEqualTo(0x8A);
        assertThat(rig.open().connect(device().level(4))).isEqualTo(5);
        IntStream.range(0, 60).forEach(second -> rig.passSeconds(1));
        assertThat(rig.client(device()).sessionPresent()).isTrue();
    }

    @Test
    void aBanOnAUserCoversAnIdentityThatTheConnectDoesNotName() {
        rig.authenticator = login -> Verdict.allowAs("from-certificate");
        TestClient client = rig.client("c");
        rig.changeRegistry(BanCodec.put(Ban.of(Ban.Kind.USER, "from-certificate", null)));
        assertThat(client.expectDisconnect()).isEqualTo(0x87);
    }

    @Test
    void aNameThatMakesAPatternExplodeIsBannedRatherThanSearched() {
        rig.changeRegistry(BanCodec.put(Ban.of(Ban.Kind.CLIENT_ID_PATTERN, "(.*a){20}b", null)));
        assertThat(rig.open().connect(Hello.of("a".repeat(5000)))).isEqualTo(0x8A);
        assertThat(rig.open().connect(Hello.of("plain"))).isZero();
    }

    @Test
    void onlyDisconnectsWithinOnePeriodAddUpToABan() {
        var bans = new ArrayList<Ban>();
        rig.flapping = new Flapping(3, Duration.ofMinutes(1), Duration.ofMinutes(5), bans::add);
        for (int i = 0; i < 5; i++) {
            rig.client("steady").disconnect();
            IntStream.range(0, 31).forEach(second -> rig.passSeconds(1));
        }
        IntStream.range(0, 3).forEach(i -> rig.client("flapper").close());
        assertThat(bans)
                .singleElement()
                .extracting(Ban::who, Ban::until)
                .containsExactly("flapper", now().plusSeconds(300));
    }

    @Test
    void aPatternSeesTheIdThatABindingGives() {
        rig.clientIds = ClientIdBinding.REPLACE;
        rig.changeRegistry(BanCodec.put(Ban.of(Ban.Kind.CLIENT_ID_PATTERN, "^(?!pump-)", null)));
        assertThat(Stream.of("pump-1", "valve-1")
                        .map(user -> rig.open().connect(Hello.of("any").user(user, ""))))
                .containsExactly(0, 0x8A);
    }
}

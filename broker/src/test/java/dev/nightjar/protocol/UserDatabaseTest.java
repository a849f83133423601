package dev.nightjar.protocol;

import static dev.nightjar.access.AccessRule.Operation.ALL;
import static dev.nightjar.access.AccessRule.Operation.PUBLISH;
import static dev.nightjar.access.AccessRule.Operation.SUBSCRIBE;
import static dev.nightjar.access.AccessRule.Operation.SUBSCRIBE_ONLY;
import static dev.nightjar.access.AccessRule.allow;
import static dev.nightjar.access.AccessRule.deny;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.access.AccessRule;
import dev.nightjar.access.ClientIdBinding;
import dev.nightjar.access.Rules;
import dev.nightjar.admin.Ban;
import dev.nightjar.admin.Metric;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.api.Verdict;
import dev.nightjar.internal.registry.BanCodec;
import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.registry.RuleList;
import dev.nightjar.internal.registry.StoredUser;
import dev.nightjar.internal.registry.Table;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttPubReplyMessageVariableHeader;
import io.netty.handler.codec.mqtt.MqttSubAckMessage;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UserDatabaseTest {
    private static final String HASH = hash("pw");

    private final Rig rig = new Rig();

    @BeforeEach
    void setUp() {
        rig.commitAllowanceBytes = 3000;
        rig.userDatabase = true;
        rig.authenticator = login -> login.username() == null
                ? Verdict.allowAnonymously()
                : login.users().verify(login.username(), login.password());
        rig.changeRegistry(user("ann", HASH, false), user("bob", HASH, false), user("root", HASH, true));
    }

    private static String hash(String password) {
        return PasswordHash.create(password.getBytes(UTF_8), 1, false).text();
    }

    private static RegistryChange user(String name, String hash, boolean superuser) {
        return RegistryChange.put(Table.USERS, name, new StoredUser(hash, superuser, null).toBytes());
    }

    private static RegistryChange rules(Table table, String name, AccessRule... rules) {
        return RegistryChange.put(table, name, new RuleList(List.of(rules)).toBytes());
    }

    private TestClient as(String user, String clientId) {
        return rig.client(Hello.of(clientId).user(user, "pw"));
    }

    private static List<String> publishable(TestClient client, String... topics) {
        return Stream.of(topics)
                .filter(topic -> client.publish(topic, "", 1) < 0x80)
                .toList();
    }

    @Test
    void theClientIdsRulesComeBeforeTheUsersAndThoseBeforeTheRulesForAll() {
        TestClient ann = as("ann", "c");
        assertThat(publishable(ann, "a")).isEmpty();
        rig.changeRegistry(rules(Table.COMMON_RULES, "all", allow(ALL, "#")));
        assertThat(publishable(ann, "a", "b", "c")).containsExactly("a", "b", "c");
        rig.changeRegistry(rules(Table.USER_RULES, "ann", deny(PUBLISH, "a"), deny(PUBLISH, "b")));
        assertThat(publishable(ann, "a", "b", "c")).containsExactly("c");
        rig.changeRegistry(rules(Table.CLIENT_RULES, "c", allow(PUBLISH, "a")));
        assertThat(publishable(ann, "a", "b", "c")).containsExactly("a", "c");
        rig.changeRegistry(user("ann", HASH, true));
        assertThat(publishable(ann, "b")).containsExactly("b");
    }

    @Test
    void aRuleThatIsTakenAwayStopsDeliveriesToAnExistingSubscription() {
        rig.changeRegistry(rules(Table.USER_RULES, "ann", allow(SUBSCRIBE, "t")));
        TestClient ann = as("ann", "c").subscribe("t", 1);
        TestClient root = as("root", "root");
        root.publish("t", "first", 1);
        rig.changeRegistry(RegistryChange.remove(Table.USER_RULES, "ann"));
        root.publish("t", "second", 1);
        assertThat(ann.receiveTexts()).containsExactly("first");
    }

    @Test
    void placeholdersStandForOneClientAndHostileIdsGetNothing() {
        rig.changeRegistry(rules(Table.COMMON_RULES, "all", allow(PUBLISH, "dev/${clientid}/${username}/#")));
        assertThat(publishable(as("ann", "a"), "dev/a/ann", "dev/b/ann", "dev/a/bob"))
                .containsExactly("dev/a/ann");
        assertThat(publishable(as("bob", "b"), "dev/a/ann", "dev/b/bob")).containsExactly("dev/b/bob");
        assertThat(publishable(as("ann", "+"), "dev/a/ann")).isEmpty();
        assertThat(publishable(rig.client("a/ann"), "dev/a/ann/null", "dev/a/ann"))
                .isEmpty();
    }

    @Test
    void aPolicysOwnPlaceholderValuesDoNotReachTheStoredRules() {
        rig.policy = client -> Rules.NONE.about("x", "bob");
        rig.changeRegistry(
                rules(Table.COMMON_RULES, "all", allow(PUBLISH, "${username}")),
                rules(Table.USER_RULES, "ann", allow(PUBLISH, "of-${username}")));
        assertThat(publishable(as("ann", "a"), "ann", "bob", "of-ann")).containsExactly("ann", "of-ann");
    }

    @Test
    void aRefusalSaysWhenNoRuleMatched() {
        rig.changeRegistry(rules(Table.USER_RULES, "ann", deny(ALL, "denied")));
        TestClient ann = as("ann", "a");
        ann.pipeline(2, i -> Packets.message(i == 0 ? "denied" : "other", "", 1));
        assertThat(Stream.generate(() -> (MqttPubReplyMessageVariableHeader)
                                ann.expect(MqttMessageType.PUBACK).variableHeader())
                        .limit(2))
                .map(header -> reasonString(header.properties()).endsWith("no rule matched"))
                .containsExactly(false, true);
        ann.send(Packets.subscribe(9, 0, 0, "other"));
        assertThat(reasonString(((MqttSubAckMessage) ann.expect(MqttMessageType.SUBACK))
                        .idAndPropertiesVariableHeader()
                        .properties()))
                .endsWith("no rule matched");
    }

    private static String reasonString(MqttProperties properties) {
        return (String) properties.getProperty(MqttProperties.REASON_STRING).value();
    }

    @Test
    void deletingAUserEndsAllItsSessionsOverSeveralCommitsAndDropsItsWills() {

        TestClient root = as("root", "root").subscribe("will", 1);
        rig.changeRegistry(rules(Table.USER_RULES, "ann", allow(ALL, "#")));
        IntStream.range(0, 30)
                .forEach(i -> rig.client(Hello.durable("a" + i).user("ann", "pw"))
                        .subscribe("t", 1)
                        .disconnect());
        TestClient connected =
                rig.client(Hello.durable("live").user("ann", "pw").will(Packets.message("will", "", 1), 0));
        root.publish("t", "queued", 1);

        assertThat(rig.changeRegistry(RegistryChange.remove(Table.USERS, "ann")))
                .isOne();

        assertThat(connected.expectDisconnect()).isEqualTo(0x87);
        root.expectNothing();
        assertThat(rig.inspect(StateView::metrics))
                .containsEntry(Metric.SESSIONS, 1L)
                .containsEntry(Metric.QUEUED_MESSAGES, 0L);
        assertThat(rig.open().connect(Hello.of("x").user("ann", "pw"))).isEqualTo(0x87);
    }

    @Test
    void aNewPasswordDisconnectsAndKeepsTheSession() {
        TestClient ann = rig.client(Hello.durable("a").user("ann", "pw"));
        rig.changeRegistry(user("ann", hash("new"), false));
        assertThat(ann.expectDisconnect()).isEqualTo(0x87);
        assertThat(rig.client(Hello.durable("a").user("ann", "new")).sessionPresent())
                .isTrue();
    }

    /** Sends a CONNECT that is judged before a change, and reaches the log after it. */
    private TestClient connectDuring(RegistryChange change) {
        TestClient client = rig.open();
        rig.logIsSlow = true;
        rig.changeRegistry(change);
        client.send(Hello.of("a").user("ann", "pw").build());
        rig.logIsSlow = false;
        rig.settle();
        return client;
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void aLoginThatAChangeOvertakesIsJudgedByThatChange() {
        TestClient granted = connectDuring(rules(Table.USER_RULES, "ann", allow(PUBLISH, "t")));
        assertThat(granted.expectConnack()).isZero();
        assertThat(publishable(granted, "t")).containsExactly("t");
        assertThat(connectDuring(RegistryChange.remove(Table.USERS, "ann")).expectConnack())
                .isEqualTo(0x87);
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void usersRulesAndBansSurviveAPowerCut() {
        rig.changeRegistry(
                rules(Table.COMMON_RULES, "all", allow(PUBLISH, "t")),
                BanCodec.put(Ban.of(Ban.Kind.USER, "bob", null)));
        rig.crash();
        assertThat(publishable(as("ann", "a"), "t", "u")).containsExactly("t");
        assertThat(rig.open().connect(Hello.of("b").user("bob", "pw"))).isEqualTo(0x8A);
    }

    @Test
    void anOfflineQueueKeepsOnlyWhatTheStoredRulesAllow() {
        rig.changeRegistry(
                rules(Table.COMMON_RULES, "all", allow(SUBSCRIBE_ONLY, "#"), allow(SUBSCRIBE, "${username}")));
        rig.client(Hello.durable("a").user("ann", "pw")).subscribe("#", 1).disconnect();
        TestClient root = as("root", "root");
        root.publish("ann", "own", 1);
        root.publish("bob", "x".repeat(300_000), 1);
        assertThat(rig.inspect(view -> view.session("a")).orElseThrow().queued())
                .isOne();
        assertThat(rig.client(Hello.durable("a").user("ann", "pw")).receiveTexts())
                .containsExactly("own");
    }

    @Test
    void aUserGetsTheClientIdThatIsItsNameButNotTheSessionThatHadIt() {
        rig.changeRegistry(rules(Table.COMMON_RULES, "all", allow(ALL, "#")));
        TestClient squatter = rig.client(Hello.durable("ann").user("bob", "pw")).subscribe("t", 1);
        TestClient owner = rig.client(Hello.durable("ann").user("ann", "pw"));
        assertThat(squatter.expectDisconnect()).isEqualTo(0x8E);
        assertThat(owner.sessionPresent()).isFalse();
        assertThat(owner.publish("t", "", 1)).isEqualTo(0x10);
        assertThat(rig.open().connect(Hello.of("ann").user("bob", "pw"))).isEqualTo(0x87);
    }

    @ParameterizedTest
    @CsvSource({
        "EQUAL, ann, ann",
        "EQUAL, '', ann",
        "EQUAL, ann-1,",
        "PREFIX, ann, ann",
        "PREFIX, ann-1, ann-1",
        "PREFIX, '', ann-nj.+",
        "PREFIX, anna,",
        "PREFIX, bob,",
        "REPLACE, bob, ann"
    })
    void aBindingDecidesTheClientId(ClientIdBinding binding, String sent, String given) {
        rig.clientIds = binding;
        assertThat(rig.open().connect(Hello.of(sent))).as("without an identity").isEqualTo(0x87);
        assertThat(rig.open().connect(Hello.of(sent).user("ann", "pw"))).isEqualTo(given == null ? 0x85 : 0);
        assertThat(rig.inspect(view -> view.sessions("")).items())
                .hasSize(given == null ? 0 : 1)
                .allMatch(session -> session.clientId().matches(given));
    }
}

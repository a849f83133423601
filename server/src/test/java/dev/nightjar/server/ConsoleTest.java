package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Message;
import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;

class ConsoleTest {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";

    private static Browser browser;

    private TestServer server;

    @BeforeAll
    static void openBrowser() {
        browser = new Browser();
    }

    @AfterAll
    static void closeBrowser() {
        Optional.ofNullable(browser).ifPresent(Browser::close);
    }

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        Files.writeString(
                directory.resolve("plant.acl"), "topic #\n\nuser guest\ntopic read #\ntopic deny plant/boiler/#\n");
        server = TestServer.withHttp(directory, """
                acl_file = "plant.acl"
                [[route]]
                name = "archive"
                filter = "archive/#"
                url = "http://127.0.0.1:%d/"
                """.formatted(ChildProcess.freePort()));
        browser.look(1280, 800, "light");
    }

    @AfterEach
    void stop() {
        List<String> errors = browser.errors();
        Object images = browser.driver.executeScript("return document.querySelectorAll('img[onerror]').length");
        browser.driver.get("about:blank");
        server.close();
        assertThat(errors).isEmpty();
        assertThat(images).isEqualTo(0L);
    }

    private void open(String key, String page) throws Exception {
        browser.driver.get(server.httpAddress() + "/#page=" + page);
        browser.type("key", key + "-secret", Keys.ENTER);
        browser.sees("header", key);
    }

    /** Takes screenshots of the page at desktop size in light mode and at phone size in dark mode, where it must fit. */
    private static void photograph(String name) throws Exception {
        browser.photograph(name);
        browser.look(375, 760, "dark");
        browser.with(
                By.tagName("html"),
                page -> assertThat(page.getDomProperty("scrollWidth")).isEqualTo(page.getDomProperty("clientWidth")));
        browser.photograph(name + "-phone");
        browser.look(1280, 800, "light");
    }

    @Test
    void aLinkSignsInOnceAndSigningOutEndsTheToken() throws Exception {
        String link = server.running.http().orElseThrow().oneTimeLink().orElseThrow();
        browser.driver.get(link);
        browser.sees("header", "root · administrator");
        assertThat(browser.driver.getCurrentUrl()).doesNotContain("code");
        var session = new ApiClient(
                server.httpAddress(),
                "Bearer " + browser.driver.executeScript("return JSON.parse(sessionStorage.user).token"));
        assertThat(session.get("figures").status()).isEqualTo(200);
        browser.press("Sign out");
        browser.sees("h1", "Sign in");
        assertThat(session.get("figures").status()).isEqualTo(401);

        browser.driver.get(link);
        browser.sees("main", "This link has been used");
        browser.type("key", "wrong", Keys.ENTER);
        browser.sees(".outcome", "is wrong");
        photograph("sign-in");
        assertThat(session.get("/")
                        .headers()
                        .firstValue("content-security-policy")
                        .orElseThrow())
                .startsWith("default-src 'none'")
                .doesNotContain("unsafe", "http");
    }

    @Test
    void theOverviewFollowsTrafficAndSaysWhenTheBrokerIsGone() throws Exception {
        server.client(Hello.durable("away")).subscribe("t", 1).disconnect();
        open("reader", "overview");
        browser.sees(".panels", "connected, 1 away");
        TestClient client = server.client(Hello.of("a"));
        client.pipeline(1233, i -> Packets.message("t", "x", 1));
        client.pipeline(1, i -> Packets.message("archive/1", "x", 1));
        browser.sees(".panels", "1,234");
        browser.sees(".links", "archive", "waiting", "no connection could be made");
        photograph("overview");
        server.close();
        browser.sees(".trouble", "The broker does not answer");
    }

    @Test
    void theTreeShowsValuesPagesAndDeletesABranch() throws Exception {
        TestClient client = server.client(Hello.of("a"));
        client.pipeline(150, i -> Packets.retained("audited/%03d".formatted(i), "ok", 0));
        client.publish(Packets.retained("plant/boiler", "{\"celsius\":71.50,\"id\":12345678901234567890}", 1));
        client.publish(Message.to("plant/camera")
                .payload(new byte[] {-1, 0, 16})
                .retain(true)
                .build());
        open("root", "topics");
        browser.press("plant");
        browser.press("camera");
        browser.sees("pre", "0000  ff 00 10");
        client.publish("plant/" + MARKUP, MARKUP, 1);
        browser.sees(".tree", MARKUP + "\n" + MARKUP, "/s");
        browser.with(By.cssSelector(".row[aria-current]"), row -> row.sendKeys(Keys.ARROW_UP));
        new Actions(browser.driver).sendKeys(Keys.ENTER).perform();
        browser.sees("pre", "\"celsius\": 71.50,\n  \"id\": 12345678901234567890");
        client.publish("plant/boiler", "{\"celsius\":72,\"bar\":1.4}", 1);
        browser.sees(".plot", "celsius", "bar");
        photograph("topics");

        // The tree changes each second, with its rates.
        browser.with(
                By.xpath("//button[span[1]='audited']"),
                row -> new Actions(browser.driver)
                        .clickAndHold(row)
                        .pause(1200)
                        .release()
                        .perform());
        browser.press("Next, from 100");
        browser.sees(".tree", "149");
        browser.press("Delete branch");
        browser.press("Cancel");
        assertThat(server.broker.admin().retainedCount()).isEqualTo(152);
        browser.press("Delete branch");
        browser.press("Delete");
        browser.lacks(".tree", "audited");
        assertThat(server.broker.admin().retainedCount()).isEqualTo(2);
    }

    @Test
    void aClientIsFoundExplainedPurgedAndRememberedAfterItLeft() throws Exception {
        TestClient pump = server.client(Hello.durable(MARKUP).receiveMaximum(1));
        pump.trySubscribe(1 | Packets.NO_LOCAL, 42, "pump/#");
        TestClient other = server.client(Hello.of("other"));
        IntStream.range(0, 3).forEach(i -> other.publish("pump/set", "speed " + i, 1));
        open("root", "clients");
        browser.sees(".results", MARKUP, "other");
        photograph("clients");
        browser.type("search", "onerror");
        browser.lacks(".results", "other");
        browser.press(MARKUP);
        browser.sees(".stack", "pump/# 1 yes no always 42", "2 waiting, and 1 sent", "speed 2");
        photograph("client");
        browser.press("Purge queue");
        browser.sees("dialog", "are deleted");
        browser.press("Purge queue");
        browser.sees(".stack", "purged\n3", "0 waiting", "the administrator disconnected it");

        other.send(new byte[] {0, 0});
        other.expectDisconnect();
        browser.press("← All clients");
        browser.press("Lately ended");
        browser.press("other");
        browser.sees(".stack", "ended", "malformed packet, by the broker");
    }

    @Test
    void theWorkbenchUsesPropertiesOptionsAndRequests() throws Exception {
        server.broker.subscribe(
                "lamp/ask",
                request -> server.broker
                        .publish(request.responseTopic()
                                .map(topic -> Message.to(topic).payload("lit").build())
                                .orElseThrow())
                        .join());
        open("root", "workbench");
        browser.type("filter", "lamp/#");
        browser.type("subid", "7");
        browser.press("Retain As Published");
        browser.press("Subscribe");
        browser.sees(".chips", "lamp/#");
        browser.type("topic", "lamp/set");
        browser.type("payload", MARKUP);
        browser.press("Retain");
        browser.press("Properties and request options");
        browser.type("user_properties", "k=1\nk=2");
        browser.type("content_type", "text/html");
        browser.press("Publish");
        browser.with(By.cssSelector(".message summary"), summary -> summary.click());
        browser.sees(".messages", MARKUP, "retained", "identifier 7", "text/html", "k\n1\nk\n2");
        browser.press("Retain");
        browser.type("topic", "lamp/ask");
        browser.press("Properties and request options");
        browser.press("Send as request");
        browser.sees(".replies", "lit", " ms");
        photograph("workbench");

        browser.press("No Local");
        browser.press("Subscribe");
        browser.sees(".chips", "No Local");
        browser.type("topic", "lamp/own");
        browser.press("Publish");
        browser.sees(".outcome", "Published");
        server.broker.publish(Packets.message("lamp/foreign", "", 2)).join();
        browser.sees(".messages", "lamp/foreign");
        browser.lacks(".messages", "lamp/own");
    }

    @Test
    void aTraceShowsEachSubscribersFate() throws Exception {
        server.client(Hello.durable("historian")).subscribe("plant/#", 1).disconnect();
        server.client(Hello.of("lobby-screen").user("guest", "")).subscribe("plant/#", 0);
        server.client(Hello.of("gauge-3").maximumPacketSize(50)).subscribe("plant/boiler/+", 0);
        TestClient control = server.client(Hello.of("control-room")).subscribe("plant/#", 1);
        TestClient boiler = server.client(Hello.of("boiler-1")).subscribe("plant/boiler/#", 1 | Packets.NO_LOCAL);
        open("reader", "trace");
        browser.sees(".traces", "Where did my message go?");
        browser.press("Start");
        browser.sees(".title", "Tracing");
        boiler.publish("plnat/boiler/state", "{\"burner\":\"on\"}", 1);
        boiler.publish("plant/boiler/state", "{\"celsius\":71.5,\"bar\":1.4,\"burner\":\"on\"}", 1);
        control.receive();
        browser.sees(
                ".traces",
                "no subscriber",
                "control-room\ndelivered\nacknowledged",
                "historian\nqueued",
                "boiler-1\nno local",
                "gauge-3\ntoo large",
                "denied by plant.acl line 5: topic deny plant/boiler/#");
        photograph("trace");
        browser.press("Stop");
        browser.sees(".title", "Ended");
    }

    @Test
    void aViewerIsOfferedNothingThatChanges() throws Exception {
        server.client(Hello.durable("a")).publish(Packets.retained("t", "value", 1));
        open("reader", "clients&id=a");
        browser.sees(".title", "Trace");
        browser.lacks(".title", "Disconnect", "Purge", "End session");
        browser.press("Topics");
        browser.press("t");
        browser.sees(".detail", "value");
        browser.lacks(".detail", "Delete");
        browser.press("Workbench");
        browser.sees("main", "A viewer may not publish");
        browser.type("filter", "$share/g/t", Keys.ENTER);
        browser.sees(".failed", "a viewer may have none");
    }
}

package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.testing.Eventually;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** Headless Chromium. The pages redraw themselves, so each step is tried until it works. */
final class Browser implements AutoCloseable {
    final ChromeDriver driver;

    Browser() {
        Optional<Path> chromium = ChildProcess.find("chromium");
        Optional<Path> chromedriver = ChildProcess.find("chromedriver");
        if (chromium.isEmpty() || chromedriver.isEmpty()) {
            System.err.println("SKIPPING the console's tests: chromium and chromedriver are not both on the PATH");
        }
        assumeTrue(chromium.isPresent() && chromedriver.isPresent(), "chromium and chromedriver are not installed");
        var options = new ChromeOptions()
                .setBinary(chromium.orElseThrow().toFile())
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--disable-dev-shm-usage");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        options.setCapability("goog:loggingPrefs", Map.of(LogType.BROWSER, "SEVERE"));
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(chromedriver.orElseThrow().toFile())
                        .build(),
                options);
    }

    void look(int width, int height, String scheme) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
    }

    void with(By locator, Consumer<WebElement> step) throws Exception {
        Eventually.holds(() -> {
            try {
                step.accept(driver.findElement(locator));
            } catch (WebDriverException e) {
                throw new AssertionError(
                        locator + " in: "
                                + driver.findElement(By.tagName("body")).getText(),
                        e);
            }
        });
    }

    /** Presses the last button, link or label with this text, which is the dialog's if one is open. */
    void press(String text) throws Exception {
        with(
                By.xpath(
                        "(//*[self::button or self::a or self::label or self::summary or self::option][normalize-space()='%1$s' or span[1]='%1$s'])[last()]"
                                .formatted(text)),
                WebElement::click);
    }

    void type(String name, CharSequence... keys) throws Exception {
        with(By.name(name), field -> {
            field.clear();
            field.sendKeys(keys);
        });
    }

    void sees(String selector, String... texts) throws Exception {
        with(By.cssSelector(selector), element -> assertThat(element.getText()).contains(texts));
    }

    void lacks(String selector, String... texts) throws Exception {
        with(By.cssSelector(selector), element -> assertThat(element.getText()).doesNotContain(texts));
    }

    void photograph(String name) throws IOException {
        Files.write(
                Files.createDirectories(Path.of("target/screenshots")).resolve(name + ".png"),
                driver.getScreenshotAs(OutputType.BYTES));
    }

    /** Returns script errors and breaches of the Content-Security-Policy since the last call. */
    List<String> errors() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .filter(message -> !message.matches(".*/api/v5/.* Failed to load resource.*"))
                .toList();
    }

    @Override
    public void close() {
        driver.quit();
    }
}

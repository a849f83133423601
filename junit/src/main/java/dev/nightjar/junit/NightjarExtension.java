package dev.nightjar.junit;

import dev.nightjar.Nightjar;
import dev.nightjar.NightjarBuilder;
import java.util.function.Consumer;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Passes an in-memory broker on a free port to any parameter of type {@link Nightjar}.
 *
 * <pre>{@code
 * @ExtendWith(NightjarExtension.class)
 * class ThermostatTest {
 *     @Test
 *     void reports(Nightjar broker) { ... }
 * }
 * }</pre>
 *
 * Each test gets a new broker, which it shares with its {@code @BeforeEach} and {@code @AfterEach} methods. If a {@code
 * BeforeAll} method asks for one, that broker serves the whole class instead.
 */
public final class NightjarExtension implements ParameterResolver {
    private final ExtensionContext.Namespace namespace = ExtensionContext.Namespace.create(this);
    private final Consumer<NightjarBuilder> settings;

    /** Starts brokers with the default settings, in memory and on a free port. */
    public NightjarExtension() {
        this(builder -> {});
    }

    /** Makes an extension with other settings, for a {@code @RegisterExtension} field. */
    public NightjarExtension(Consumer<NightjarBuilder> settings) {
        this.settings = settings;
    }

    @Override
    public ExtensionContextScope getTestInstantiationExtensionContextScope(ExtensionContext root) {
        return ExtensionContextScope.TEST_METHOD;
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == Nightjar.class;
    }

    @Override
    public Nightjar resolveParameter(ParameterContext parameter, ExtensionContext context) {
        // JUnit 5 and 6 name their compute-if-absent methods differently, and this works with both.
        ExtensionContext.Store store = context.getStore(namespace);
        Running running = store.get(Running.class, Running.class);
        if (running == null) {
            running = start();
            store.put(Running.class, running);
        }
        return running.broker;
    }

    private Running start() {
        NightjarBuilder builder = Nightjar.builder().port(0).inMemory();
        settings.accept(builder);
        return new Running(builder.start());
    }

    /** JUnit closes this with its context: before 5.13 as the one interface, and since then as the other. */
    @SuppressWarnings("deprecation")
    private record Running(Nightjar broker) implements ExtensionContext.Store.CloseableResource, AutoCloseable {
        @Override
        public void close() {
            broker.close();
        }
    }
}

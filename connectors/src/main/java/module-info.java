/** Routes from a broker to other systems. Start at {@link dev.nightjar.connectors.Route}. */
@SuppressWarnings({"module", "requires-automatic"}) // The server is built later, and some libraries are plain jars.
module dev.nightjar.connectors {
    requires static org.jspecify;
    requires transitive dev.nightjar.broker;
    requires com.fasterxml.jackson.databind;
    requires io.cloudevents.api;
    requires io.cloudevents.core;
    requires io.cloudevents.formats.jackson;
    requires io.cloudevents.http.basic;
    requires org.apache.httpcomponents.client5.httpclient5;
    requires org.apache.httpcomponents.core5.httpcore5;
    requires org.slf4j;

    exports dev.nightjar.connectors;
    exports dev.nightjar.connectors.support to
            dev.nightjar.server;
}

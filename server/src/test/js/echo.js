// Publishes to itself through a broker and prints what comes back: node echo.js LIBRARY URL VERSION
const [library, url, version] = process.argv.slice(2);
const payload = "é".repeat(100000);
const finish = (text) => {
  console.log(text === payload ? "echoed" : text);
  process.exit();
};

if (library === "mqtt.js") {
  const client = require("mqtt").connect(url, {
    protocolVersion: Number(version),
    protocolId: version === "3" ? "MQIsdp" : "MQTT",
  });
  client.on("connect", () => client.subscribe("echo", { qos: 2 }, () => client.publish("echo", payload, { qos: 2 })));
  client.on("message", (topic, message) => finish(message.toString()));
  client.on("error", (error) => finish(error.message));
} else {
  global.WebSocket = require("ws");
  const client = new (require("paho-mqtt").Client)(url, "paho");
  client.onMessageArrived = (message) => finish(message.payloadString);
  client.connect({
    mqttVersion: Number(version),
    onSuccess: () => client.subscribe("echo", { qos: 1, onSuccess: () => client.send("echo", payload, 1) }),
    onFailure: (error) => finish(error.errorMessage),
  });
}

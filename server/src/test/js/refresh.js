// Brings a fresh four-second token at each connect, as a browser would: node refresh.js URL SECRET
const { createHmac } = require("node:crypto");
const [url, secret] = process.argv.slice(2);

function token() {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const signed = `${part({ alg: "HS256" })}.${part({ sub: "ann", exp: Math.floor(Date.now() / 1000) + 4 })}`;
  return `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
}

const client = require("mqtt").connect(url, {
  protocolVersion: 5,
  clientId: "page",
  clean: false,
  properties: { sessionExpiryInterval: 60 },
  reconnectPeriod: 50,
  transformWsUrl: () => `${url}?token=${token()}`,
});
client.on("disconnect", (packet) => console.log(`disconnected ${packet.reasonCode}`));
client.on("connect", (connack) => {
  console.log(`connected ${connack.sessionPresent}`);
  if (connack.sessionPresent) process.exit();
});

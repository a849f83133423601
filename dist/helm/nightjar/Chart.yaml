apiVersion: v2
name: nightjar
description: An MQTT 5.0, 3.1.1 and 3.1 broker, as one node or as a cluster of three
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"

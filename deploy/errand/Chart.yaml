apiVersion: v2
name: errand
description: A self-hosted cloud-browser API. Identical nodes around a Postgres that you provide.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"

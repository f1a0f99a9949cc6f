apiVersion: v2
name: llc-exporter
description: Last-level-cache references, misses and hit ratios by pod, for Prometheus
type: application
version: 0.3.0
appVersion: 0.3.0

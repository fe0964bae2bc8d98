#!/usr/bin/env bash
# Installs what the tests need and pip cannot give: a browser, fonts with Chinese letters, a database
# server, and Java for Spark. It does so on Debian, as root or where sudo asks for no password.
# Elsewhere it only says what is needed, and the tests that lack something are skipped.
set -u
packages=(chromium fonts-dejavu-core fonts-wqy-microhei postgresql default-jre-headless)
dpkg --status "${packages[@]}" > /dev/null 2>&1 && exit
as_root=$([ "$(id -u)" = 0 ] || echo sudo --non-interactive)
{
  $as_root apt-get update --quiet &&
    $as_root env DEBIAN_FRONTEND=noninteractive \
      apt-get install --quiet --yes --no-install-recommends "${packages[@]}"
} || echo "Some tests may be skipped. To run them all, install: ${packages[*]}"

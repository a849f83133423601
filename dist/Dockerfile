# From the root of the checkout: docker build -f dist/Dockerfile -t nightjar .
FROM maven:3.10-eclipse-temurin-25 AS build
COPY . /source
RUN cd /source && mvn -B -q -Dquick -Dmaven.test.skip -pl dist -am package \
  && mkdir /opt/nightjar && tar -xzf dist/target/nightjar-*.tar.gz -C /opt/nightjar --strip-components=1

FROM eclipse-temurin:25-jre
COPY --from=build /opt/nightjar /opt/nightjar
RUN ln -s /opt/nightjar/bin/nightjar /usr/local/bin/nightjar \
  && useradd --uid 1883 --user-group --no-create-home nightjar \
  && install -d -o 1883 -g 1883 -m 700 /data
USER 1883:1883
WORKDIR /data
VOLUME /data
ENV NIGHTJAR_DATA_DIR=/data NIGHTJAR_BIND=0.0.0.0 NIGHTJAR_HTTP_PORT=18083 JAVA_OPTS=-XX:MaxRAMPercentage=50
EXPOSE 1883 8083 18083
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s \
  CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$NIGHTJAR_HTTP_PORT && printf 'GET /health/ready HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n' >&3 && head -n 1 <&3 | grep -q ' 200 '"]
ENTRYPOINT ["nightjar"]
CMD ["serve"]

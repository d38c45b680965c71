"""A private certificate authority, and certificates from it."""
import subprocess


def issue(folder, name, authority=None):
    """Returns the certificate and its key. With no `authority`, it is one."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    signing = ["-CA", authority[0], "-CAkey", authority[1], "-addext", "subjectAltName=IP:127.0.0.1",
               "-addext", "basicConstraints=CA:FALSE"] if authority else ["-addext", "keyUsage=keyCertSign"]
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", f"/CN={name}", "-days", "2", "-out", certificate, "-keyout", key, *signing],
                   check=True, capture_output=True)
    return certificate, key

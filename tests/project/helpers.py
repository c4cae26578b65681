from ssev_dbt.core.progress import Progress
from ssev_dbt.core.settings import DbtOptions
from ssev_dbt.project.project import Project


def project_at(folder, **options):
    return Project.find(DbtOptions(project_dir=str(folder), **options))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def append(path, text):
    path.write_bytes(path.read_bytes() + text.encode())


def wants_parse(folder, offline=False, **options):
    """Whether loading the catalog would start dbt. It is stopped just before it does."""

    class Stop(Exception):
        pass

    class Stopper(Progress):
        def stage(self, label, done=None, total=None):
            raise Stop

    try:
        project_at(folder, **options).catalog(Stopper(), offline)
    except Stop:
        return True
    return False
